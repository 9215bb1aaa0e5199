-- Who runs the program, by day and outcome. `who` is the agent, or else the operator.
SELECT time::DATE AS day, who, coalesce(is_agent, false) AS is_agent, outcome, count(*) AS count
FROM actions
GROUP BY ALL
