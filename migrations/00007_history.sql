-- +goose Up

-- What a branch's story and the queue's figures are read from.

-- Null in all but the few events that steer, refuse or land a branch.
ALTER TABLE events ADD branch text COLLATE "C";
CREATE INDEX events_branch ON events (branch, (project_id + 0), seq) WHERE branch IS NOT NULL;

-- The files that the branch's own commits touch, as of the last reading that named any.
ALTER TABLE readings ADD touched jsonb;

CREATE TABLE landings (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    branch     text COLLATE "C" NOT NULL,
    landed_in  text COLLATE "C" NOT NULL,
    base       text COLLATE "C" NOT NULL,
    landed_at  timestamptz NOT NULL,
    offered    jsonb, -- null for work that landed without having been offered
    PRIMARY KEY (project_id, branch, landed_in)
);
CREATE INDEX landings_time ON landings ((project_id + 0), landed_at);

CREATE INDEX runs_ended ON runs ((project_id + 0), ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX checks_conflict ON checks ((project_id + 0), reported_at) WHERE result = 'conflict';
