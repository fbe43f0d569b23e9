package api

import (
	"fmt"
	"net/http"
)

// Code is the machine-readable cause of a failure.
type Code string

// The causes of failure.
const (
	CodeInvalid         Code = "invalid"
	CodeTooLarge        Code = "too_large"
	CodeUnknownModule   Code = "unknown_module"
	CodeUnknownProject  Code = "unknown_project"
	CodeNotFound        Code = "not_found"
	CodeAlreadyExists   Code = "already_exists"
	CodeUnknownClaim    Code = "unknown_claim"
	CodeEnded           Code = "ended"
	CodeUnauthenticated Code = "unauthenticated"
	CodeForbidden       Code = "forbidden"
	CodeNotHolder       Code = "not_holder"
	CodeStaleFence      Code = "stale_fence"
	CodeOverlap         Code = "overlap"
	CodeCap             Code = "cap"
	CodeDeadlock        Code = "deadlock"
	CodeUntranslated    Code = "untranslated"
	CodeTooLate         Code = "too_late"
	CodeNotLeading      Code = "not_leading"
	CodeThrottled       Code = "throttled"
	CodeUnavailable     Code = "unavailable"
	CodeInternal        Code = "internal"

	// Only the CLI gives these two: for a failure on its own side, and for a signal.
	CodeFailed      Code = "failed"
	CodeInterrupted Code = "interrupted"
)

// Status is the HTTP status that carries the code.
func (c Code) Status() int {
	switch c {
	case CodeInvalid, CodeUnknownModule:
		return http.StatusBadRequest
	case CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeUnknownProject, CodeNotFound, CodeUnknownClaim:
		return http.StatusNotFound
	case CodeEnded:
		return http.StatusGone
	case CodeUnauthenticated:
		return http.StatusUnauthorized
	case CodeForbidden, CodeNotHolder, CodeStaleFence:
		return http.StatusForbidden
	case CodeAlreadyExists, CodeOverlap, CodeCap, CodeDeadlock, CodeUntranslated, CodeTooLate, CodeNotLeading:
		return http.StatusConflict
	case CodeThrottled:
		return http.StatusTooManyRequests
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Cause says what went wrong.
type Cause struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Field   string `json:"field,omitempty" doc:"The part of the request at fault."`
}

// Failure is the body of every response that is not a success. It is an error.
type Failure struct {
	Cause    Cause         `json:"error"`
	Next     string        `json:"next" doc:"The command to run next, if there is one."`
	Action   *Action       `json:"action,omitempty"`
	Overlaps []Overlap     `json:"overlaps,omitempty" doc:"The claims in the way."`
	Claim    *Claim        `json:"claim,omitempty" doc:"The claim that has ended."`
	Versions []FileVersion `json:"versions,omitempty" doc:"Add these to the versions of the scope's lines, and ask again."`
}

// Fail makes a failure with a formatted message.
func Fail(code Code, format string, args ...any) *Failure {
	return &Failure{Cause: Cause{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// Invalid makes a failure that blames one field of a request.
func Invalid(field, format string, args ...any) *Failure {
	return &Failure{Cause: Cause{Code: CodeInvalid, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}}
}

// Do says what to do next.
func (f *Failure) Do(a Action) *Failure {
	f.Advise(a)
	return f
}

// Run is Do for a command and its arguments.
func (f *Failure) Run(verb Verb, words ...string) *Failure { return f.Do(Run(verb, words...)) }

// Then names the command to run next as text alone, which no front end can word for itself.
func (f *Failure) Then(format string, args ...any) *Failure {
	f.Next, f.Action = fmt.Sprintf(format, args...), nil
	return f
}

func (f *Failure) Error() string { return f.Cause.Message }

// GetStatus returns the failure's HTTP status.
func (f *Failure) GetStatus() int { return f.Cause.Code.Status() }
