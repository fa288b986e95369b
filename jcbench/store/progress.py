"""What a database's runs have done, and what they have yet to."""

from pathlib import Path

import pandas as pd

from .reader import reading

# An answerer is expected on every item that has a prompt, and the other roles on the answers of those that they were
# set on. A judge also has the arms of each experiment that the item is in. A rotated judge is `assigned`
# some of the items; what it has done `beyond` them is done, but makes up for nothing that is missing.
_PROGRESS = """
WITH seen AS (
    SELECT s.role, s.name, s.repeats, a.item, a.model, s.baseline
    FROM (
        SELECT DISTINCT role, s.name, repeats, coalesce(m.shown, model) AS model,
               coalesce(b.shown, baseline) AS baseline
        FROM (SELECT *, unnest(json_extract_string(judged, '$[*]')) AS model, variants ->> 'baseline' AS baseline
              FROM current_selections) s
        LEFT JOIN renamed m ON m.name = model LEFT JOIN renamed b ON b.name = baseline
    ) s
    JOIN answers a ON a.status = 'ok' AND a.text IS NOT NULL AND a.model = s.model
    JOIN items i ON i.item = a.item AND json_extract_string(i.fields, '$.exact_match') IS NULL
), drawn AS (
    SELECT role, name, repeats, experiment, variants, unnest(json_extract_string(listed, '$[*]')) AS item
    FROM (SELECT *, unnest(json_keys(experiments)) AS experiment, unnest(json_extract(experiments, '$.*')) AS listed
          FROM current_selections)
    WHERE experiment <> 'orders'
), rotated AS (
    SELECT name FROM current_selections WHERE role = 'judge' AND json_exists(experiments, '$.assigned')
), pairs AS (
    SELECT name AS judge, item, a.model AS model_first, b.model AS model_second, a.repeats
    FROM seen a JOIN drawn USING (role, name, item) JOIN seen b USING (role, name, item)
    WHERE role = 'comparer' AND a.model <> b.model AND a.baseline IN ('', a.model, b.model)
), expected AS (
    SELECT role, name, (SELECT count(*) FROM items WHERE prompt IS NOT NULL) AS expected
    FROM current_selections WHERE role = 'answerer'
    UNION ALL SELECT role, name, repeats FROM seen ANTI JOIN rotated USING (name) WHERE role = 'judge'
    UNION ALL SELECT role, name, seen.repeats * if(experiment = 'label', 2, 1)
    FROM seen JOIN drawn USING (role, name, item)
    WHERE experiment IN ('assigned', 'reference', 'label', 'padding') OR starts_with(experiment, 'trial:')
       OR role = 'rewriter'
    UNION ALL SELECT role, name, d.repeats
    FROM seen JOIN drawn d USING (role, name, item) JOIN current_rewordings r USING (item, model)
    WHERE role = 'judge' AND experiment = 'wording' AND r.status = 'ok'
      AND list_contains(json_extract_string(d.variants, '$.*'), r.setup)
    UNION ALL SELECT role, name,
        repeats * if(reference IS NOT NULL AND (SELECT count(DISTINCT reference) FROM items) > 1, 4, 2)
    FROM drawn JOIN items USING (item) WHERE experiment = 'controls'
    UNION ALL SELECT 'comparer', judge, repeats FROM pairs
    UNION ALL SELECT role, name, 0 FROM current_selections
    UNION ALL SELECT 'probe', model, ok + missing FROM probe_runs
), due AS (
    SELECT role, name, sum(expected)::BIGINT AS expected FROM expected GROUP BY role, name
), beyond AS (
    SELECT 'judge' AS role, judge AS name, count(*) AS beyond
    FROM current_judgments j SEMI JOIN rotated r ON r.name = j.judge
    ANTI JOIN drawn d ON d.experiment = 'assigned' AND d.name = j.judge AND d.item = j.item
    WHERE NOT stale GROUP BY judge
), results AS (
    SELECT 'answerer' AS role, model AS name, status FROM answers
    UNION ALL SELECT 'rater', rater, status FROM relevance
    UNION ALL SELECT 'probe', model, status FROM probe_entries WHERE status = 'ok'
    UNION ALL SELECT 'judge', judge, if(stale, 'stale', status) FROM standing_judgments j
    WHERE experiment IS NULL OR EXISTS (
        FROM drawn d WHERE d.role = 'judge' AND d.name = j.judge AND d.experiment = j.experiment AND d.item = j.item)
    UNION ALL SELECT 'rewriter', rewriter, status FROM current_rewordings r
    SEMI JOIN drawn d ON d.role = 'rewriter' AND d.name = r.rewriter AND d.item = r.item
    UNION ALL SELECT 'comparer', judge, if(stale, 'stale', status)
    FROM current_comparisons LEFT JOIN pairs USING (judge, item, model_first, model_second)
    WHERE setup IS NULL OR pairs.repeats IS NOT NULL
), counts AS (
    SELECT role, name, count(*) FILTER (status <> 'stale') AS total, count(*) FILTER (status = 'ok') AS ok,
           count(*) FILTER (status = 'stale') AS stale,
           count(*) FILTER (status = 'refused') AS refused, count(*) FILTER (status = 'truncated') AS truncated,
           count(*) FILTER (status = 'unparsed') AS unparsed,
           count(*) FILTER (status = 'out_of_scale') AS out_of_scale, count(*) FILTER (status = 'error') AS error
    FROM results GROUP BY role, name
), spent AS (
    SELECT role, model AS name, count(*) AS calls, sum(input_tokens)::BIGINT AS input_tokens,
           sum(output_tokens)::BIGINT AS output_tokens, sum(cost_usd) AS cost_usd,
           count(*) FILTER (cost_usd IS NULL AND finish <> 'error') AS unpriced_calls
    FROM kept_calls GROUP BY role, model
)
SELECT role, name, coalesce(ok, 0) AS ok,
       greatest(coalesce(expected, 0) - coalesce(total, 0) + coalesce(beyond, 0), 0) AS missing,
       coalesce(COLUMNS('^(refused|truncated|unparsed|out_of_scale|error|calls)$'), 0) AS '\\1',
       input_tokens, output_tokens, cost_usd, coalesce(unpriced_calls, 0) AS unpriced_calls, coalesce(stale, 0) AS stale
FROM due FULL JOIN counts USING (role, name) FULL JOIN spent USING (role, name)
LEFT JOIN beyond USING (role, name)
ORDER BY role, name
"""


def load_progress(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Counts and costs per answerer and judge, and the errors that still stand."""
    errors = """
        SELECT c.model AS name, c.error, count(*) AS calls FROM kept_calls c
        WHERE c.seq IN (SELECT call FROM current_answers UNION ALL SELECT call FROM standing_judgments
                        UNION ALL SELECT call FROM relevance UNION ALL SELECT call FROM current_rewordings
                        UNION ALL SELECT call FROM current_comparisons)
          AND c.finish = 'error'
        GROUP BY ALL ORDER BY calls DESC, name, error LIMIT 10
    """
    with reading(path) as connection:
        return connection.execute(_PROGRESS).df(), connection.execute(errors).df()
