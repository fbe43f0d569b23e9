// Package acceptance tests the overlane command as its users run it, against real git and
// real Postgres. Most of the tests are the scripts in testdata/script.
package acceptance
