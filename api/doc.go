// Package api holds the wire types and error codes of Overlane's HTTP API. The
// CLI's --json output uses the same types, and openapi.yaml describes the routes.
//
// Names and JSON keys are only ever added to, so a reader must ignore keys that it
// does not know.
package api
