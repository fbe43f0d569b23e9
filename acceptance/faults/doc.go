// Package faults tests real server processes on a real PostgreSQL while both are made to
// fail. It has no code but its tests; docs/guarantees.md says what each one shows.
package faults
