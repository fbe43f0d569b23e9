// Package migrations embeds the database schema, as numbered goose migrations. A
// released migration is never edited; a change is a new file.
package migrations

import (
	"embed"
	"strconv"
	"strings"
)

// Files holds the migrations.
//
//go:embed *.sql
var Files embed.FS

// Latest returns the schema version that the migrations lead to.
func Latest() int {
	files, _ := Files.ReadDir(".") // An embedded directory is always there, and sorted.
	digits, _, _ := strings.Cut(files[len(files)-1].Name(), "_")
	version, _ := strconv.Atoi(digits)
	return version
}
