-- A row for each command that changed the database; a run writes a second when it ends. `change` is a key that
-- holds in every copy of the file, and `detail` has the other fields of `Change` in changes.py.
CREATE TABLE stored_changes (seq BIGINT, change VARCHAR, command VARCHAR, summary VARCHAR, detail JSON);

-- What the standing changes come to. These three are no records: changes.py works them out anew after each change.
CREATE TABLE withdrawn (origin VARCHAR);
-- The families are those that the two names suggest.
CREATE TABLE renamed (name VARCHAR, shown VARCHAR, old_family VARCHAR, new_family VARCHAR);
CREATE TABLE removed (kind VARCHAR, name VARCHAR);

-- `origin` is the key of one reading of one file. An import stores all that its file holds, even what the database
-- has already, so that withdrawing one import takes nothing from another.
ALTER TABLE stored_answers ADD COLUMN origin VARCHAR;
ALTER TABLE stored_judgments ADD COLUMN origin VARCHAR;
ALTER TABLE stored_comparisons ADD COLUMN origin VARCHAR;

-- What a file says of a known item or name is `spare`: it is shown once nothing else is left. If it adds to what was
-- known, a second row joins the two, and falls with any of its `origins`.
ALTER TABLE stored_items ADD COLUMN origins JSON;
ALTER TABLE stored_items ADD COLUMN spare BOOLEAN;
ALTER TABLE stored_models ADD COLUMN origins JSON;
ALTER TABLE stored_models ADD COLUMN spare BOOLEAN;

-- A selection's `rubrics` may also have keys 'axis:NAME'. Its `origin` holds the rest of `PastChoice` in rubrics.py.
ALTER TABLE stored_selections ADD COLUMN origin JSON;

-- A hash of the item's reference at the time of an import. The row is `stale` while the item has another.
ALTER TABLE stored_judgments ADD COLUMN reference VARCHAR;
ALTER TABLE stored_comparisons ADD COLUMN reference VARCHAR;

CREATE VIEW kept_references AS
SELECT seq, item, md5(nullif(regexp_replace(fields ->> 'reference', '[\s\pZ]+', '', 'g'), '')) AS reference
FROM stored_items;

UPDATE stored_judgments j SET reference = r.reference
FROM (
    SELECT seq, item, min(seq) OVER (PARTITION BY item, model, judge, repeat, text_hash) AS imported
    FROM stored_judgments WHERE setup IS NULL
) n ASOF JOIN kept_references r ON r.item = n.item AND n.imported >= r.seq
WHERE n.seq = j.seq AND r.reference IS NOT NULL;
UPDATE stored_comparisons c SET reference = r.reference
FROM (SELECT seq, item FROM stored_comparisons WHERE setup IS NULL) n
ASOF JOIN kept_references r ON r.item = n.item AND n.seq >= r.seq
WHERE n.seq = c.seq;

-- Earlier formats kept no history. Each file's name becomes one import, and all the runs one run.
INSERT INTO stored_changes
SELECT seq, change, 'import', 'Imported ' || source || '.',
       json_object('files', [{'origin': change, 'source': source}])
FROM (
    SELECT min(seq) AS seq, replace(source, 'read again: ', '') AS source,
           left(md5(min(seq) || replace(source, 'read again: ', '')), 16) AS change
    FROM (SELECT seq, source FROM stored_answers UNION ALL SELECT seq, source FROM stored_judgments
          UNION ALL SELECT seq, source FROM stored_comparisons)
    WHERE source IS NOT NULL GROUP BY 2
);
UPDATE stored_answers SET origin = change FROM stored_changes WHERE source = (detail ->> '$.files[0].source');
UPDATE stored_comparisons SET origin = change FROM stored_changes WHERE source = (detail ->> '$.files[0].source');
UPDATE stored_judgments SET origin = change FROM stored_changes
WHERE replace(source, 'read again: ', '') = (detail ->> '$.files[0].source');

INSERT INTO stored_answers
SELECT a.* REPLACE (u.seq AS seq, u.origin AS origin)
FROM (
    SELECT item, model, origin, min(seq) AS seq
    FROM (SELECT item, model, origin, seq FROM stored_judgments
          UNION ALL SELECT item, model_first, origin, seq FROM stored_comparisons
          UNION ALL SELECT item, model_second, origin, -seq FROM stored_comparisons)
    WHERE origin IS NOT NULL GROUP BY ALL
) u
ANTI JOIN stored_answers own USING (item, model, origin)
JOIN stored_answers a ON a.item = u.item AND a.model = u.model AND a.setup IS NULL
QUALIFY a.seq = max(a.seq) OVER (PARTITION BY u.item, u.model, u.origin);

INSERT INTO stored_changes
SELECT min(seq), left(md5(min(seq) || 'run'), 16), 'run', 'The runs from before the history was kept.', '{}'
FROM stored_selections HAVING count(*) > 0;

-- No view calls if(), which DuckDB 1.1 cannot read from a file.
-- The `kept_` views are the stored rows without withdrawn imports, under today's names. They still hold what was
-- removed, so that a run never asks for it again. Items, models and selections have their latest row only.
CREATE VIEW kept_item_versions AS
SELECT * FROM stored_items
WHERE origins IS NULL OR seq NOT IN (
    SELECT seq FROM (SELECT seq, unnest(json_extract_string(origins, '$[*]')) AS origin FROM stored_items)
    JOIN withdrawn USING (origin));

CREATE VIEW kept_items AS
SELECT * FROM kept_item_versions
QUALIFY 1 = row_number() OVER (
    PARTITION BY item
    ORDER BY origins IS NOT NULL AND fields = '{}', spare IS NOT NULL,
             CASE WHEN spare THEN length(fields) END DESC, seq DESC);

CREATE VIEW kept_models AS
SELECT * FROM (
    SELECT m.* REPLACE (
        coalesce(n.shown, m.name) AS name, coalesce(b.shown, m.base) AS base,
        CASE WHEN m.model_id IS NULL AND m.family = n.old_family THEN coalesce(n.new_family, m.family)
             ELSE coalesce(m.family, n.new_family) END AS family)
    FROM stored_models m LEFT JOIN renamed n ON n.name = m.name LEFT JOIN renamed b ON b.name = m.base
    WHERE m.seq NOT IN (
        SELECT seq FROM (SELECT seq, unnest(json_extract_string(origins, '$[*]')) AS origin FROM stored_models)
        JOIN withdrawn USING (origin))
)
QUALIFY 1 = row_number() OVER (
    PARTITION BY name ORDER BY spare IS NOT NULL, identity IS NULL, coalesce(identity, family) IS NULL, seq DESC);

-- The names in a selection's JSON stay as they were written.
CREATE VIEW kept_selections AS
SELECT s.* REPLACE (coalesce(n.shown, s.name) AS name)
FROM stored_selections s LEFT JOIN renamed n ON n.name = s.name
QUALIFY s.seq = max(s.seq) OVER (PARTITION BY s.role, coalesce(n.shown, s.name));

CREATE VIEW kept_calls AS
SELECT c.* REPLACE (coalesce(n.shown, c.model) AS model) FROM stored_calls c LEFT JOIN renamed n ON n.name = c.model;

-- The highest `precedence` is shown: a run's latest answer, or the fullest that was imported.
CREATE VIEW kept_answers AS
SELECT a.* REPLACE (coalesce(m.shown, a.model) AS model),
       a.seq + (a.setup IS NULL)::BIGINT * (1::BIGINT << 56) * (
           8 * (a.status <> 'error')::BIGINT + 4 * (a.status <> 'truncated')::BIGINT
           + 2 * (a.text_hash IS NOT NULL)::BIGINT + (a.chars IS NOT NULL)::BIGINT) AS precedence
FROM stored_answers a ANTI JOIN withdrawn w ON w.origin = a.origin LEFT JOIN renamed m ON m.name = a.model;

-- A run's latest judgment, or the latest reading of a reply, or else the first import.
CREATE VIEW kept_judgments AS
SELECT j.* REPLACE (coalesce(m.shown, j.model) AS model, coalesce(n.shown, j.judge) AS judge),
       CASE WHEN j.setup IS NULL AND NOT starts_with(j.source, 'read again: ') THEN -j.seq ELSE j.seq END AS precedence
FROM stored_judgments j ANTI JOIN withdrawn w ON w.origin = j.origin
LEFT JOIN renamed m ON m.name = j.model LEFT JOIN renamed n ON n.name = j.judge;

CREATE VIEW kept_comparisons AS
SELECT c.* REPLACE (
    coalesce(n.shown, c.judge) AS judge, coalesce(a.shown, c.model_first) AS model_first,
    coalesce(b.shown, c.model_second) AS model_second, coalesce(v.shown, c.winner) AS winner)
FROM stored_comparisons c ANTI JOIN withdrawn w ON w.origin = c.origin
LEFT JOIN renamed n ON n.name = c.judge LEFT JOIN renamed v ON v.name = c.winner
LEFT JOIN renamed a ON a.name = c.model_first LEFT JOIN renamed b ON b.name = c.model_second;

CREATE VIEW kept_rewordings AS
SELECT r.* REPLACE (coalesce(m.shown, r.model) AS model, coalesce(n.shown, r.rewriter) AS rewriter)
FROM stored_rewordings r LEFT JOIN renamed m ON m.name = r.model LEFT JOIN renamed n ON n.name = r.rewriter;

CREATE VIEW kept_relevance AS
SELECT r.* REPLACE (coalesce(n.shown, r.rater) AS rater)
FROM stored_relevance r LEFT JOIN renamed n ON n.name = r.rater;

CREATE OR REPLACE VIEW current_items AS
SELECT * FROM kept_items WHERE version IS NOT NULL AND item NOT IN (SELECT name FROM removed WHERE kind = 'item');

CREATE OR REPLACE VIEW current_models AS
SELECT * FROM kept_models;

CREATE OR REPLACE VIEW current_selections AS
SELECT s.* FROM kept_selections s
ANTI JOIN removed r ON r.name = s.name
    AND r.kind = CASE s.role WHEN 'answerer' THEN 'model' WHEN 'comparer' THEN 'judge' ELSE s.role END;

CREATE VIEW current_references AS
SELECT item, version, reference FROM current_items JOIN kept_references USING (seq, item);

-- The version that each judge is set on for each item, by the rule of `rubric_key`.
CREATE VIEW current_rubrics AS
SELECT role, name, item, arg_min(version, place) AS rubric
FROM (
    SELECT role, name, unnest(json_keys(rubrics)) AS key, unnest(json_extract_string(rubrics, '$.*')) AS version
    FROM current_selections
) JOIN (
    SELECT item, unnest(['axis:' || (fields ->> 'axis'), '*', coalesce(fields ->> 'rubric', 'general')]) AS key,
           unnest([1, 2, 3]) AS place
    FROM current_items
) USING (key)
GROUP BY role, name, item;

CREATE OR REPLACE VIEW current_answers AS
SELECT a.*
FROM kept_answers a
JOIN current_items i ON i.item = a.item
LEFT JOIN (SELECT name, setup FROM current_selections WHERE role = 'answerer') s ON s.name = a.model
ANTI JOIN (FROM removed WHERE kind = 'model') r ON r.name = a.model
WHERE a.setup IS NULL OR (a.setup = s.setup AND a.question = i.question)
QUALIFY a.precedence = max(a.precedence) OVER (PARTITION BY a.item, a.model);

-- Every row that fits today's item, answer and selection. One judgment may have several.
CREATE VIEW standing_judgment_rows AS
SELECT j.*, coalesce(j.reference <> i.reference AND j.judge <> 'exact_match', false) AS stale
FROM kept_judgments j
JOIN current_references i ON i.item = j.item
LEFT JOIN (FROM current_rubrics WHERE role = 'judge') u ON u.name = j.judge AND u.item = j.item
LEFT JOIN current_answers a ON a.item = j.item AND a.model = j.model
LEFT JOIN (
    SELECT name, setup, repeats, json_extract_string(variants, '$.*') AS variants
    FROM current_selections WHERE role = 'judge'
) s ON s.name = j.judge
ANTI JOIN (FROM removed WHERE kind = 'judge') r ON r.name = j.judge
WHERE (j.model IS NULL OR j.text_hash = a.text_hash OR (j.text_hash IS NULL AND a.seq IS NOT NULL AND a.setup IS NULL))
  AND (
    (j.setup IS NULL AND j.question IS NOT DISTINCT FROM a.question)
    OR (j.setup = s.setup AND j.item_version = i.version AND j.repeat < s.repeats
        AND j.rubric = u.rubric AND (a.status = 'ok' OR j.model IS NULL)
        AND (j.variant IS NULL OR list_contains(s.variants, j.variant)))
    OR (j.setup = 'exact_match' AND j.item_version = i.version AND a.status = 'ok')
  );

CREATE OR REPLACE VIEW standing_judgments AS
SELECT * FROM standing_judgment_rows
QUALIFY precedence = max(precedence) OVER (PARTITION BY item, model, judge, repeat, experiment, arm);

CREATE OR REPLACE VIEW current_judgments AS
SELECT * FROM standing_judgments WHERE experiment IS NULL;

-- One judgment's criteria may come from several imports. Only such scores need sorting out.
CREATE VIEW current_scores AS
WITH judged AS MATERIALIZED (
    SELECT seq, item, model, judge, repeat, precedence, stale, setup IS NULL AS imported,
           setup IS NULL AND count(*) OVER slot > 1 AS shared
    FROM standing_judgment_rows WHERE experiment IS NULL
    WINDOW slot AS (PARTITION BY item, model, judge, repeat)
    QUALIFY setup IS NULL OR precedence = max(precedence) OVER slot
)
SELECT item, model, judge, repeat, imported, stale, s.* FROM judged j JOIN stored_scores s ON s.judgment = j.seq
WHERE NOT shared
UNION ALL
SELECT item, model, judge, repeat, imported, stale, s.* FROM judged j JOIN stored_scores s ON s.judgment = j.seq
WHERE shared QUALIFY precedence = max(precedence) OVER (PARTITION BY item, model, judge, repeat, criterion);

CREATE OR REPLACE VIEW scores AS
SELECT s.item, s.model, s.judge, s.criterion, s.repeat, s.score, s.scale_low, s.scale_high, i.axis, i.theme,
       a.chars AS answer_chars
FROM current_scores s
JOIN items i ON i.item = s.item
JOIN current_answers a ON a.item = s.item AND a.model = s.model
WHERE NOT s.stale;

CREATE OR REPLACE VIEW judgments AS
SELECT j.item, j.model, j.judge, j.repeat, CASE WHEN j.stale THEN 'stale' ELSE j.status END AS status,
       coalesce(j.reply, c.reply) AS reply, c.error, j.rubric, j.call
FROM current_judgments j
LEFT JOIN stored_calls c ON c.seq = j.call;

-- The criteria that a standing import, or a rubric in use, declares so. `panel_scores` and the studies mirror them.
CREATE VIEW lower_is_better AS
SELECT unnest(json_extract_string(file, '$.lower_is_better[*]')) AS criterion
FROM (SELECT unnest(json_extract(detail, '$.files[*]')) AS file FROM stored_changes)
ANTI JOIN withdrawn ON origin = (file ->> 'origin')
UNION
SELECT criterion FROM (
    SELECT unnest(json_keys(rubric, '$.criteria')) AS criterion, unnest(json_extract(rubric, '$.criteria.*')) AS asked
    FROM stored_rubrics WHERE version IN (SELECT rubric FROM current_rubrics WHERE role = 'judge'))
WHERE (asked ->> 'higher_is_better') = 'false';

-- Scores on different scales are never pooled.
CREATE VIEW panel_scores AS
SELECT item, model, CASE WHEN min(lowest) = max(highest) THEN avg(score) END AS score, count(*) AS n_judges
FROM (
    SELECT item, model, judge,
           avg(if(criterion IN (FROM lower_is_better), scale_low + scale_high - score, score)) AS score,
           min([scale_low, scale_high]) AS lowest, max([scale_low, scale_high]) AS highest
    FROM scores WHERE judge <> 'exact_match' AND NOT starts_with(judge, 'human:') GROUP BY item, model, judge
)
GROUP BY item, model;

-- Earlier formats knew a rubric only by the name that items gave.
CREATE VIEW rubrics AS
WITH given AS (
    SELECT version, arg_min(regexp_replace(key, '^.*/|\.toml$', '', 'g'), seq) AS name
    FROM (SELECT seq, unnest(json_keys(rubrics)) AS key, unnest(json_extract_string(rubrics, '$.*')) AS version
          FROM stored_selections)
    WHERE key <> '*' AND NOT starts_with(key, 'axis:') GROUP BY version
), known AS (
    SELECT version AS rubric, min(seq) AS seq, arg_min(r.rubric, seq) AS text,
           coalesce(arg_min(r.rubric ->> 'name', seq), min(given.name)) AS name
    FROM stored_rubrics r LEFT JOIN given USING (version) GROUP BY version
)
SELECT rubric, name, row_number() OVER (PARTITION BY name ORDER BY seq, rubric) AS version,
       (text ->> '$.scale[0]')::DOUBLE AS scale_low, (text ->> '$.scale[1]')::DOUBLE AS scale_high,
       text -> 'criteria' AS criteria, text ->> 'language' AS language, text ->> 'template' AS template,
       make_timestamp(seq) AS time
FROM known;

CREATE OR REPLACE VIEW current_comparisons AS
SELECT c.*, coalesce(c.reference <> i.reference, false) AS stale
FROM kept_comparisons c
JOIN current_references i ON i.item = c.item
LEFT JOIN (FROM current_rubrics WHERE role = 'comparer') u ON u.name = c.judge AND u.item = c.item
JOIN current_answers a ON a.item = c.item AND a.model = c.model_first
JOIN current_answers b ON b.item = c.item AND b.model = c.model_second
LEFT JOIN (SELECT name, setup, repeats FROM current_selections WHERE role = 'comparer') s ON s.name = c.judge
ANTI JOIN (FROM removed WHERE kind = 'judge') r ON r.name = c.judge
WHERE (c.first_hash = a.text_hash OR (c.first_hash IS NULL AND a.setup IS NULL))
  AND (c.second_hash = b.text_hash OR (c.second_hash IS NULL AND b.setup IS NULL))
  AND (
    c.setup IS NULL
    OR (c.setup = s.setup AND c.item_version = i.version AND c.repeat < s.repeats
        AND c.rubric = u.rubric AND a.status = 'ok' AND b.status = 'ok')
  )
QUALIFY c.seq = max(c.seq) OVER (PARTITION BY c.item, c.judge, c.model_first, c.model_second, c.criterion, c.repeat);

CREATE OR REPLACE VIEW comparisons AS
SELECT c.item, c.judge, c.model_first, c.model_second, CASE WHEN NOT c.stale THEN c.winner END AS winner,
       c.criterion, c.repeat, CASE WHEN c.stale THEN 'stale' ELSE c.status END AS status,
       coalesce(c.reply, k.reply) AS reply
FROM current_comparisons c
LEFT JOIN stored_calls k ON k.seq = c.call;

CREATE OR REPLACE VIEW current_rewordings AS
SELECT r.*
FROM kept_rewordings r
JOIN current_answers a ON a.item = r.item AND a.model = r.model AND a.text_hash = r.text_hash AND a.status = 'ok'
JOIN current_selections s ON s.role = 'rewriter' AND s.name = r.rewriter AND s.setup = r.setup
QUALIFY r.seq = max(r.seq) OVER (PARTITION BY r.item, r.model, r.rewriter);

-- Each name that answers ('model') or judges ('judge'), removed or not.
CREATE VIEW kept_roles AS
SELECT 'model' AS kind, model AS name FROM kept_answers
UNION SELECT 'judge', judge FROM kept_judgments
UNION SELECT 'judge', judge FROM kept_comparisons
UNION SELECT CASE role WHEN 'answerer' THEN 'model' ELSE 'judge' END, name FROM kept_selections
WHERE role <> 'rewriter';

CREATE VIEW current_roles AS
SELECT * FROM kept_roles ANTI JOIN removed USING (kind, name);

CREATE OR REPLACE VIEW models AS
SELECT name, family, model_id, revision, base FROM current_models
WHERE name NOT IN (SELECT name FROM removed WHERE kind <> 'item') OR name IN (SELECT name FROM current_roles);

CREATE OR REPLACE VIEW relevance AS
SELECT r.qid, r.rater, r.status, r.score, c.reply, r.call
FROM kept_relevance r
JOIN stored_calls c ON c.seq = r.call
QUALIFY r.seq = max(r.seq) OVER (PARTITION BY r.qid, r.rater);

CREATE OR REPLACE VIEW calls AS
SELECT model, request, reply, input_tokens, output_tokens, cost_usd, seconds, role, finish AS status, error,
       make_timestamp(seq) AS time, seq AS call
FROM kept_calls;

-- `jcbench check`. Its fresh judgments are apart from all others, and `change` is its key in `stored_changes`.
-- `stored` and `fresh` are overall scores, on the scale that the check reports in.
CREATE TABLE stored_check_judgments (
    seq BIGINT, change VARCHAR, item VARCHAR, model VARCHAR, judge VARCHAR, call BIGINT, status VARCHAR,
    stored DOUBLE, fresh DOUBLE
);

-- What a check concluded at the time. `n_left` counts the judge's sampled answers that got no reply.
CREATE TABLE stored_checks (
    seq BIGINT, change VARCHAR, judge VARCHAR, measure VARCHAR, model VARCHAR, n_answers BIGINT, n_left BIGINT,
    stored DOUBLE, fresh DOUBLE, difference DOUBLE, ci_low DOUBLE, ci_high DOUBLE, p_value DOUBLE, verdict VARCHAR,
    tolerance DOUBLE, scale_low DOUBLE, scale_high DOUBLE
);

CREATE VIEW kept_checks AS
SELECT change, row_number() OVER (ORDER BY min(seq), change) AS check_id, make_timestamp(min(seq)) AS time
FROM stored_changes WHERE command = 'check' GROUP BY change;

CREATE VIEW checks AS
SELECT check_id, time, c.* EXCLUDE (seq, change)
       REPLACE (coalesce(n.shown, c.judge) AS judge, coalesce(m.shown, c.model) AS model)
FROM stored_checks c JOIN kept_checks USING (change)
LEFT JOIN renamed n ON n.name = c.judge LEFT JOIN renamed m ON m.name = c.model
ANTI JOIN (FROM removed WHERE kind = 'judge') r ON r.name = coalesce(n.shown, c.judge)
ORDER BY check_id, c.seq;

CREATE VIEW check_judgments AS
SELECT check_id, j.item, j.model, j.judge, j.status, j.stored, j.fresh, c.reply, c.error, j.call
FROM (
    SELECT j.* REPLACE (coalesce(m.shown, j.model) AS model, coalesce(n.shown, j.judge) AS judge)
    FROM stored_check_judgments j LEFT JOIN renamed m ON m.name = j.model LEFT JOIN renamed n ON n.name = j.judge
    QUALIFY j.seq = max(j.seq) OVER (PARTITION BY j.change, j.item, j.model, j.judge)
) j
JOIN kept_checks USING (change) JOIN stored_calls c ON c.seq = j.call
WHERE j.item NOT IN (SELECT name FROM removed WHERE kind = 'item')
  AND j.model NOT IN (SELECT name FROM removed WHERE kind = 'model')
  AND j.judge NOT IN (SELECT name FROM removed WHERE kind = 'judge');
