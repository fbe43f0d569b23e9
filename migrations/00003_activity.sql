-- +goose Up

-- When the token that asked for a claim expires: a claim does not stay queued past it.
ALTER TABLE claims ADD token_ends timestamptz;
ALTER TABLE claim_history ADD token_ends timestamptz;
CREATE OR REPLACE VIEW all_claims AS SELECT * FROM claims UNION ALL SELECT * FROM claim_history;

-- A claim that was queued without a record of its token waits no longer than its principal has one.
UPDATE claims c SET token_ends = t.ends, expires_at = t.ends
FROM (
    SELECT c.project_id, c.seq,
        greatest(max(coalesce(least(t.revoked_at, t.expires_at), 'infinity')), overlane_now()) AS ends
    FROM claims c JOIN tokens t ON t.principal = c.principal AND coalesce(t.project_id, c.project_id) = c.project_id
    WHERE c.state = 'queued' GROUP BY c.project_id, c.seq
) t
WHERE (c.project_id, c.seq) = (t.project_id, t.seq) AND t.ends < c.expires_at;

-- Both are null in all but a few events, so a grant writes no more than it has to.
ALTER TABLE events ADD scope_before json, ADD refused json;
CREATE INDEX events_scope_change ON events (project_id, claim_seq, seq) WHERE scope_before IS NOT NULL;

-- Which blocks of the log mention a kind, claim, task, principal or path. It is derived
-- from full blocks outside the project's lock, because an index on events would slow every grant.
CREATE TABLE event_index (
    project_id bigint NOT NULL,
    field      text COLLATE "C" NOT NULL,
    value      text COLLATE "C" NOT NULL,
    block      bigint NOT NULL,
    PRIMARY KEY (project_id, field, value, block)
);
