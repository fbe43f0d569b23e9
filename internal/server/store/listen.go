package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

const channel = "overlane"

// Listen calls wake with a project's name whenever a server says that its queue moved,
// until the connection or the context ends. It is only a hint: notifications are lost
// between connections, and behind a pooler there are none.
func (s *Store) Listen(ctx context.Context, wake func(project string)) error {
	if s.pooled {
		<-ctx.Done()
		return ctx.Err()
	}
	conn, err := pgx.ConnectConfig(ctx, s.locks.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `LISTEN `+channel); err != nil {
		return err
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		wake(notification.Payload)
	}
}
