package client

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/overlane/overlane/api"
)

// This client sends only keys and routes that its own version of the server has, so these two
// complaints come from an older one.
const (
	unknownKey   = "unknown field "
	unknownRoute = "this server has no route "
)

// withoutUnknownKey returns the body to send an older server that has refused one of its keys, if the
// key only adds detail that the user did not ask for. Such a server has applied nothing.
func withoutUnknownKey(body []byte, refusal *api.Failure) (shorter []byte, ok bool) {
	key, _ := strconv.Unquote(strings.TrimPrefix(refusal.Cause.Message, unknownKey))
	var keys map[string]json.RawMessage
	detail := key == "remote" || key == "uncommitted" || key == "separate"
	if !detail || json.Unmarshal(body, &keys) != nil || keys[key] == nil {
		return nil, false
	}
	delete(keys, key)
	shorter, err := json.Marshal(keys)
	return shorter, err == nil
}

// blameOlderServer says so if a failure comes of the server's age.
func (c Client) blameOlderServer(failure *api.Failure) {
	cause := &failure.Cause
	if strings.HasPrefix(cause.Message, unknownKey) || strings.HasPrefix(cause.Message, unknownRoute) {
		cause.Message = fmt.Sprintf("the server %s is older than this overlane, "+
			"and has to be upgraded for this command: %s",
			c.URL, cause.Message)
		failure.Advise(api.Run(api.DoDoctor))
	}
}
