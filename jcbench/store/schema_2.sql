-- `variant` is a hash of what an arm puts into the prompt. A selection's `variants` maps 'EXPERIMENT/ARM' to the
-- one that the views show. A control is a judgment of no model's answer.
ALTER TABLE stored_judgments ADD COLUMN variant VARCHAR;
ALTER TABLE stored_selections ADD COLUMN variants JSON;

-- Verdicts that a run asked for. They go by the selection of the role 'comparer'.
ALTER TABLE stored_comparisons ADD COLUMN item_version VARCHAR;
ALTER TABLE stored_comparisons ADD COLUMN setup VARCHAR;
ALTER TABLE stored_comparisons ADD COLUMN rubric VARCHAR;
ALTER TABLE stored_comparisons ADD COLUMN call BIGINT;

-- A stored answer in another model's words. `text_hash` is the original's.
CREATE TABLE stored_rewordings (
    seq BIGINT, item VARCHAR, model VARCHAR, text_hash VARCHAR, rewriter VARCHAR, setup VARCHAR, call BIGINT,
    status VARCHAR, text VARCHAR
);

CREATE OR REPLACE VIEW current_selections AS
SELECT * FROM stored_selections QUALIFY seq = max(seq) OVER (PARTITION BY role, name);

CREATE OR REPLACE VIEW standing_judgments AS
SELECT j.*
FROM stored_judgments j
JOIN current_items i ON i.item = j.item
LEFT JOIN current_answers a ON a.item = j.item AND a.model = j.model
LEFT JOIN (
    SELECT name, setup, repeats, json_extract_string(rubrics, '$.*') AS rubrics,
           json_extract_string(variants, '$.*') AS variants
    FROM current_selections WHERE role = 'judge'
) s ON s.name = j.judge
WHERE (j.model IS NULL OR j.text_hash = a.text_hash OR (j.text_hash IS NULL AND a.seq IS NOT NULL AND a.setup IS NULL))
  AND (
    (j.setup IS NULL AND j.question IS NOT DISTINCT FROM a.question)
    OR (j.setup = s.setup AND j.item_version = i.version AND j.repeat < s.repeats
        AND list_contains(s.rubrics, j.rubric) AND (a.status = 'ok' OR j.model IS NULL)
        AND (j.variant IS NULL OR list_contains(s.variants, j.variant)))
    OR (j.setup = 'exact_match' AND j.item_version = i.version AND a.status = 'ok')
  )
QUALIFY j.seq = max(j.seq) OVER (PARTITION BY j.item, j.model, j.judge, j.repeat, j.experiment, j.arm);

CREATE OR REPLACE VIEW current_judgments AS
SELECT * FROM standing_judgments WHERE experiment IS NULL;

CREATE VIEW current_comparisons AS
SELECT c.*
FROM stored_comparisons c
JOIN current_items i ON i.item = c.item
JOIN current_answers a ON a.item = c.item AND a.model = c.model_first
JOIN current_answers b ON b.item = c.item AND b.model = c.model_second
LEFT JOIN (
    SELECT name, setup, repeats, json_extract_string(rubrics, '$.*') AS rubrics
    FROM current_selections WHERE role = 'comparer'
) s ON s.name = c.judge
WHERE (c.first_hash = a.text_hash OR (c.first_hash IS NULL AND a.setup IS NULL))
  AND (c.second_hash = b.text_hash OR (c.second_hash IS NULL AND b.setup IS NULL))
  AND (
    c.setup IS NULL
    OR (c.setup = s.setup AND c.item_version = i.version AND c.repeat < s.repeats
        AND list_contains(s.rubrics, c.rubric) AND a.status = 'ok' AND b.status = 'ok')
  )
QUALIFY c.seq = max(c.seq) OVER (PARTITION BY c.item, c.judge, c.model_first, c.model_second, c.criterion, c.repeat);

CREATE OR REPLACE VIEW comparisons AS
SELECT c.item, c.judge, c.model_first, c.model_second, c.winner, c.criterion, c.repeat, c.status,
       coalesce(c.reply, k.reply) AS reply
FROM current_comparisons c
LEFT JOIN stored_calls k ON k.seq = c.call;

CREATE VIEW current_rewordings AS
SELECT r.*
FROM stored_rewordings r
JOIN current_answers a ON a.item = r.item AND a.model = r.model AND a.text_hash = r.text_hash AND a.status = 'ok'
JOIN current_selections s ON s.role = 'rewriter' AND s.name = r.rewriter AND s.setup = r.setup
QUALIFY r.seq = max(r.seq) OVER (PARTITION BY r.item, r.model, r.rewriter);

CREATE VIEW rewordings AS
SELECT item, model, rewriter, status, text, call FROM current_rewordings;
