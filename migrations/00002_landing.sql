-- +goose Up

ALTER TABLE claims ADD base text, ADD remote text, ADD uncommitted text, ADD token_id text;
ALTER TABLE claim_history ADD base text, ADD remote text, ADD uncommitted text, ADD token_id text;
CREATE OR REPLACE VIEW all_claims AS SELECT * FROM claims UNION ALL SELECT * FROM claim_history;

-- These find the branch that a commit belonged to, and what became of it. As with
-- claim_history_id, the + 0 keeps other queries from choosing them.
CREATE INDEX claim_history_head ON claim_history (head, (project_id + 0)) WHERE head IS NOT NULL;
CREATE INDEX claim_history_branch ON claim_history (branch, (project_id + 0), seq) WHERE branch IS NOT NULL;

ALTER TABLE projects
    -- The repository from which the base was last reported.
    ADD base_remote text NOT NULL DEFAULT '',
    -- The forge's own id of the repository, which outlasts a rename.
    ADD forge_id    text NOT NULL DEFAULT '';

ALTER TABLE branches
    ADD remote          text NOT NULL DEFAULT '',
    ADD gone            text NOT NULL DEFAULT '',
    ADD landed_in       text NOT NULL DEFAULT '',
    -- Set while the branch is open without needing a claim. The year 1 stands for never.
    ADD opened_at       timestamptz NOT NULL DEFAULT '0001-01-01Z',
    -- Its base, in order of precedence: by a flag, by its pull request, by a clone's configuration.
    ADD named_base      text NOT NULL DEFAULT '',
    ADD target          text NOT NULL DEFAULT '',
    ADD configured_base text NOT NULL DEFAULT '',
    ADD built_on        text[],
    ADD stack           jsonb NOT NULL DEFAULT '{}',
    ADD verification    jsonb;
CREATE INDEX branches_opened ON branches (project_id, updated_at) WHERE opened_at > '0001-01-01Z';
