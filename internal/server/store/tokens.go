package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/overlane/overlane/api"
)

const (
	tokenColumns = `t.id, t.principal, coalesce((SELECT name FROM projects WHERE id = t.project_id), ''),
		t.role, t.kind, t.created_at, t.expires_at, t.revoked_at`
	tokenIsValid = `t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > overlane_now())`
)

func scanToken(row pgx.CollectableRow) (api.Token, error) {
	var t api.Token
	err := row.Scan(&t.ID, &t.Principal, &t.Project, &t.Role, &t.Kind, &t.CreatedAt, &t.ExpiresAt, &t.RevokedAt)
	t.CreatedAt, t.ExpiresAt, t.RevokedAt = t.CreatedAt.UTC(), utc(t.ExpiresAt), utc(t.RevokedAt)
	return t, err
}

// ValidToken finds a token that is neither revoked nor expired, by its hash.
func (q Queries) ValidToken(ctx context.Context, hash []byte) (api.Token, error) {
	return one(collect(ctx, q, scanToken,
		`SELECT `+tokenColumns+` FROM tokens t WHERE hash = $1 AND `+tokenIsValid, hash))
}

// StillValid reports whether a token is neither revoked nor expired.
func (q Queries) StillValid(ctx context.Context, id api.TokenID) (valid bool, err error) {
	err = q.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM tokens t WHERE id = $1 AND `+tokenIsValid+`)`, id).Scan(&valid)
	return valid, err
}

// Tokens lists a project's tokens, the oldest first.
func (q Queries) Tokens(ctx context.Context, project ProjectID) ([]api.Token, error) {
	return collect(ctx, q, scanToken,
		`SELECT `+tokenColumns+` FROM tokens t WHERE project_id = $1 ORDER BY created_at, id`, project)
}

// CreateToken stores a token of the project.
func (tx *Tx) CreateToken(ctx context.Context, t api.Token, hash []byte) error {
	_, err := tx.exec(ctx, `INSERT INTO tokens (id, hash, project_id, principal, role, kind, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, t.ID, hash, tx.Version.Project,
		t.Principal, t.Role, t.Kind, t.CreatedAt, t.ExpiresAt)
	return err
}

// RevokeTokens revokes the project's token with an id, or those of a principal.
func (tx *Tx) RevokeTokens(ctx context.Context, id api.TokenID, principal string) ([]api.Token, error) {
	return collect(ctx, tx.Queries, scanToken, `UPDATE tokens t SET revoked_at = coalesce(revoked_at, $4)
		WHERE project_id = $1 AND (id = $2 OR principal = $3) RETURNING `+tokenColumns,
		tx.Version.Project, id, principal, tx.Now)
}

// InstallAdministrator makes a token the administrator's, if there is none yet or if
// replace is set, which revokes the others. It reports whether it did.
func (s *Store) InstallAdministrator(
	ctx context.Context, t api.Token, hash []byte, replace bool,
) (installed bool, err error) {
	err = pgx.BeginTxFunc(ctx, s.locks, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		q := Queries{db: tx}
		// Two servers may start at once.
		if _, err := q.exec(ctx, `SELECT pg_advisory_xact_lock`+migrationLock); err != nil {
			return err
		}
		if _, err := q.exec(ctx, `UPDATE tokens SET revoked_at = overlane_now()
			WHERE $1 AND project_id IS NULL AND revoked_at IS NULL`, replace); err != nil {
			return err
		}
		installed, err = q.exec(ctx, `INSERT INTO tokens (id, hash, principal, role, kind) SELECT $1, $2, $3, $4, $5
			WHERE NOT EXISTS (SELECT FROM tokens WHERE project_id IS NULL AND revoked_at IS NULL)
			ON CONFLICT (hash) DO UPDATE SET revoked_at = NULL, principal = $3 WHERE tokens.project_id IS NULL`,
			t.ID, hash, t.Principal, t.Role, t.Kind)
		return err
	})
	return installed, err
}

// RevokedAdministratorsInQueues lists the administrator's former tokens that still have a queued
// claim, once for each project in which they do, with that as their Project.
func (q Queries) RevokedAdministratorsInQueues(ctx context.Context) ([]api.Token, error) {
	return collect(ctx, q, func(row pgx.CollectableRow) (t api.Token, err error) {
		err = row.Scan(&t.ID, &t.Principal, &t.Project)
		return t, err
	}, `SELECT DISTINCT t.id, t.principal, p.name FROM tokens t
		JOIN claims c ON c.principal = t.principal AND c.state = 'queued' AND coalesce(c.token_id, t.id) = t.id
		JOIN projects p ON p.id = c.project_id
		WHERE t.project_id IS NULL AND t.revoked_at >= c.requested_at`)
}

// Session is a browser's sign-in, or the one-time link to one.
type Session struct {
	Hash    []byte
	Token   api.TokenID
	OneTime bool
	// Project is where a one-time link lands.
	Project string
}

// CreateSession stores a session and returns when it ends.
func (q Queries) CreateSession(ctx context.Context, s Session, lasts time.Duration) (ends time.Time, err error) {
	err = q.db.QueryRow(ctx, `INSERT INTO sessions VALUES ($1, $2, $3, $4, overlane_now() + $5::interval)
		RETURNING expires_at`, s.Hash, s.Token, s.OneTime, s.Project, lasts).Scan(&ends)
	return ends.UTC(), err
}

// AnySession reports whether some browser is signed in.
func (q Queries) AnySession(ctx context.Context) (found bool, err error) {
	err = q.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM sessions WHERE NOT one_time AND expires_at > overlane_now())`).
		Scan(&found)
	return found, err
}

// TakeSession deletes a session and returns it, if it had not ended.
func (q Queries) TakeSession(ctx context.Context, hash []byte, oneTime bool) (Session, error) {
	return one(collect(ctx, q, pgx.RowToStructByPos[Session], `DELETE FROM sessions
		WHERE hash = $1 AND one_time = $2 AND expires_at > overlane_now()
		RETURNING hash, token_id, one_time, project`, hash, oneTime))
}

// SessionToken finds the valid token behind a browser's session.
func (q Queries) SessionToken(ctx context.Context, hash []byte) (api.Token, error) {
	return one(collect(ctx, q, scanToken, `SELECT `+tokenColumns+` FROM sessions s JOIN tokens t ON t.id = s.token_id
		WHERE s.hash = $1 AND NOT s.one_time AND s.expires_at > overlane_now() AND `+tokenIsValid, hash))
}
