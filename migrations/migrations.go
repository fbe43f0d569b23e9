// Package migrations embeds the database schema, as numbered goose migrations. A
// released migration is never edited; a change is a new file.
package migrations

import "embed"

// Files holds the migrations.
//
//go:embed *.sql
var Files embed.FS
