-- The lexical probe. A row each time a run changes a model's weights or templates for one language and relation.
-- `model` is the name shown, and `identity` a hash of the weights.
CREATE TABLE stored_probe_runs (
    seq BIGINT, model VARCHAR, language VARCHAR, relation VARCHAR, identity VARCHAR, model_id VARCHAR,
    revision VARCHAR, templates JSON
);

-- A row each time an entry is first put to a model, or comes back changed. `entry` is a hash of the keyword and
-- its targets; a row without one withdraws the entry. `answerable` says whether some target is one token.
CREATE TABLE stored_probe_entries (
    seq BIGINT, model VARCHAR, language VARCHAR, relation VARCHAR, keyword VARCHAR, pos VARCHAR, identity VARCHAR,
    entry VARCHAR, targets JSON, count BIGINT, band VARCHAR, subwords JSON, unknown_tokens INTEGER,
    contains_target BOOLEAN, answerable BOOLEAN, source VARCHAR
);

-- `rank` is the best target's place in the whole vocabulary, so that any cut-off can be applied later.
-- `unknown_rank` is the place of the unknown token, if it is among the `predictions`.
CREATE TABLE stored_probe_predictions (
    seq BIGINT, identity VARCHAR, entry VARCHAR, template VARCHAR, sentence VARCHAR, rank INTEGER, answer VARCHAR,
    predictions JSON, probabilities JSON, unknown_rank INTEGER
);

CREATE VIEW current_probe_runs AS
SELECT * FROM stored_probe_runs QUALIFY seq = max(seq) OVER (PARTITION BY model, language, relation);

CREATE VIEW current_probe_entries AS
SELECT e.*, r.templates
FROM (
    SELECT * FROM stored_probe_entries
    QUALIFY seq = max(seq) OVER (PARTITION BY model, identity, language, relation, keyword, pos)
) e
JOIN current_probe_runs r USING (model, identity, language, relation)
WHERE e.entry IS NOT NULL;

CREATE VIEW current_probe_predictions AS
SELECT e.seq AS entry_seq, e.model, e.language, e.relation, e.keyword, e.pos, e.band, p.*
FROM (SELECT *, unnest(json_extract_string(templates, '$[*]')) AS template FROM current_probe_entries) e
JOIN stored_probe_predictions p USING (identity, entry, template)
WHERE p.seq IN (SELECT min(seq) FROM stored_probe_predictions GROUP BY identity, entry, template);

CREATE VIEW probe_entries AS
SELECT e.model, e.language, e.relation, e.keyword, e.pos, e.targets, e.count, e.band, e.subwords,
       json_array_length(e.subwords)::INTEGER AS n_subwords, e.unknown_tokens, e.contains_target, e.source,
       CASE WHEN NOT e.answerable THEN 'unanswerable'
            WHEN p.done = json_array_length(e.templates) THEN 'ok' ELSE 'missing' END AS status,
       CASE WHEN p.done = json_array_length(e.templates) THEN p.rank END AS best_rank
FROM current_probe_entries e
LEFT JOIN (
    SELECT entry_seq, count(*) AS done, min(rank) AS rank FROM current_probe_predictions GROUP BY entry_seq
) p ON p.entry_seq = e.seq;

CREATE VIEW probe_predictions AS
SELECT model, language, relation, keyword, pos, band, template, sentence, rank, answer, predictions, probabilities,
       unknown_rank
FROM current_probe_predictions;

CREATE VIEW probe_runs AS
SELECT r.model, r.language, r.relation, r.model_id, r.revision, r.templates,
       coalesce(e.ok, 0) AS ok, coalesce(e.missing, 0) AS missing, coalesce(e.unanswerable, 0) AS unanswerable
FROM current_probe_runs r
LEFT JOIN (
    SELECT model, language, relation, count(*) FILTER (status = 'ok') AS ok,
           count(*) FILTER (status = 'missing') AS missing, count(*) FILTER (status = 'unanswerable') AS unanswerable
    FROM probe_entries GROUP BY model, language, relation
) e USING (model, language, relation);
