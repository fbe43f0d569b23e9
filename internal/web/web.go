// Package web is the app in which people oversee a project.
package web

import (
	"log/slog"
	"net/http"

	"github.com/overlane/overlane/internal/service"
)

// Options configure the app.
type Options struct {
	Service *service.Service
	Log     *slog.Logger
	// Local answers only requests that are addressed to a loopback name.
	Local bool
}

// New returns the app, to be mounted at /.
func New(_ Options) http.Handler { return http.NewServeMux() }
