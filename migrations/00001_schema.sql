-- +goose Up

-- The only clock. now() would be stale by the wait for the project lock.
CREATE FUNCTION overlane_now() RETURNS timestamptz LANGUAGE sql VOLATILE AS 'SELECT clock_timestamp()';

CREATE TABLE projects (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name           text COLLATE "C" NOT NULL UNIQUE,
    provider       text NOT NULL,
    -- Checking an HMAC needs the secret itself, so it cannot be a hash.
    webhook_secret text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT overlane_now(),
    policy         jsonb NOT NULL,
    rules          jsonb NOT NULL DEFAULT '[]',
    -- The base branch as last reported; one that the policy names wins.
    base_name      text NOT NULL DEFAULT '',
    -- Counted here under the project lock, because serial ids become visible out of order.
    -- Every change writes an event, so last_event is also the project's version.
    last_seq       bigint NOT NULL DEFAULT 0,
    last_fence     bigint NOT NULL DEFAULT 0,
    last_event     bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 20);

-- The tables written on every request have no foreign key, which would cost a row lock
-- for each insert. Deleting a project empties them under the project lock.

-- The board: live claims, and ended ones whose work lingers.
CREATE TABLE claims (
    project_id   bigint NOT NULL,
    seq          bigint NOT NULL,
    id           text COLLATE "C" NOT NULL,
    fence        bigint,
    principal    text NOT NULL,
    agent        text NOT NULL,
    task         text NOT NULL,
    label        text,
    state        text NOT NULL,
    mode         text NOT NULL,
    scope        json NOT NULL,
    secret_hash  text NOT NULL,
    automatic    boolean,
    lingers      boolean,
    ttl_ns       bigint,
    passed       bigint[],
    branch       text,
    head         text,
    pushed       text,
    start        text,
    landed_in    text,
    requested_at timestamptz NOT NULL,
    granted_at   timestamptz,
    renewed_at   timestamptz,
    expires_at   timestamptz NOT NULL,
    hold_until   timestamptz,
    moved_at     timestamptz,
    ended_at     timestamptz,
    end_reason   text,
    PRIMARY KEY (project_id, seq)
);

CREATE TABLE claim_history (LIKE claims INCLUDING INDEXES);
-- On a small table any index with project_id looks as good as the right one, and plans are
-- kept. The + 0 and the WHERE make each of these useless to all but the queries it is for.
CREATE UNIQUE INDEX claim_history_id ON claim_history (id, (project_id + 0));
CREATE INDEX claim_history_ended ON claim_history (project_id, ended_at) WHERE ended_at IS NOT NULL;

CREATE VIEW all_claims AS SELECT * FROM claims UNION ALL SELECT * FROM claim_history;

CREATE TABLE events (
    project_id bigint NOT NULL,
    seq        bigint NOT NULL,
    at         timestamptz NOT NULL,
    kind       text NOT NULL,
    principal  text NOT NULL,
    agent      text NOT NULL,
    claim_seq  bigint NOT NULL, -- 0 when it concerns no claim
    detail     text NOT NULL,
    PRIMARY KEY (project_id, seq)
);

CREATE TABLE branches (
    project_id  bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    name        text COLLATE "C" NOT NULL,
    head        text NOT NULL,
    head_at     timestamptz NOT NULL,
    pushed      text NOT NULL,
    pushed_at   timestamptz NOT NULL,
    pull        integer NOT NULL,
    landed_head text NOT NULL,
    closed      boolean NOT NULL,
    provider_at timestamptz NOT NULL,
    updated_at  timestamptz NOT NULL DEFAULT overlane_now(),
    PRIMARY KEY (project_id, name)
);

CREATE TABLE checks (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id    bigint NOT NULL,
    a_commit      text COLLATE "C" NOT NULL,
    b_commit      text COLLATE "C" NOT NULL,
    a_ref         text NOT NULL,
    b_ref         text NOT NULL,
    result        text NOT NULL,
    files         text[] NOT NULL,
    file_count    integer NOT NULL,
    reason        text NOT NULL,
    order_matters boolean NOT NULL,
    untouched_by  text[],
    git_version   text NOT NULL,
    reported_by   text NOT NULL,
    reported_at   timestamptz NOT NULL,
    voided_at     timestamptz
);
CREATE INDEX checks_pair ON checks (project_id, a_commit, b_commit);

CREATE TABLE modules (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    -- An entry that somebody set shadows the indexed one of its name.
    indexed    boolean NOT NULL,
    kind       text NOT NULL,
    aliases    text[] NOT NULL,
    scope      jsonb NOT NULL,
    PRIMARY KEY (project_id, name, indexed)
);

CREATE TABLE tokens (
    id         text COLLATE "C" PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    project_id bigint REFERENCES projects ON DELETE CASCADE, -- null for an administrator
    principal  text NOT NULL,
    role       text NOT NULL,
    kind       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT overlane_now(),
    expires_at timestamptz,
    revoked_at timestamptz
);

-- Browser sessions, and the one-time links that start them.
CREATE TABLE sessions (
    hash       bytea PRIMARY KEY,
    token_id   text COLLATE "C" NOT NULL REFERENCES tokens ON DELETE CASCADE,
    one_time   boolean NOT NULL,
    project    text NOT NULL,
    expires_at timestamptz NOT NULL
);

-- Webhook deliveries already applied, by the hash of their signed body.
CREATE TABLE deliveries (
    project_id  bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    hash        bytea NOT NULL,
    received_at timestamptz NOT NULL DEFAULT overlane_now(),
    PRIMARY KEY (project_id, hash)
);
