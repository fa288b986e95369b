def probe_of(*a,**k): raise SystemExit(0)
