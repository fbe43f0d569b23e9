// Package trace prints what a command does, when OVERLANE_TRACE is set. Callers give it no secrets.
package trace

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/overlane/overlane/internal/text"
)

// Print writes one line to standard error.
func Print(words ...string) {
	if setting := os.Getenv("OVERLANE_TRACE"); setting != "" && setting != "0" {
		fmt.Fprintln(os.Stderr, "trace:", text.Escape(strings.Join(words, " ")))
	}
}

// Since prints something that has just ended, with the time that it took.
func Since(start time.Time, words ...string) {
	Print(append([]string{time.Since(start).Round(10 * time.Microsecond).String()}, words...)...)
}
