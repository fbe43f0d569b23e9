-- +goose Up

ALTER TABLE claims ADD separate boolean;
ALTER TABLE claim_history ADD separate boolean;
CREATE OR REPLACE VIEW all_claims AS SELECT * FROM claims UNION ALL SELECT * FROM claim_history;
