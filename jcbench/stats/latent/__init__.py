"""Self-preference in scores. `likelihood` states the model; `audit` applies it to a panel."""
