package web

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net/http"
	"sync"
	"time"
)

const (
	onceParameter = "once"
	// answerKept is how long a form that is sent again gets its first answer.
	answerKept = 30 * time.Second
)

// Action addresses a form that changes something, so that sending it twice makes one change.
func (v *visit) Action(path string) string { return v.Link(path, onceParameter, rand.Text()) }

// answers holds the answers to the forms that have just been sent, by all that made up the request.
type answers struct{ byRequest sync.Map }

// once gives a repeated form the answer to the first. After a double click, a browser
// drops the first answer and shows the second.
func (a *answers) once(next handler) handler {
	return func(v *visit) error {
		if v.r.Method != http.MethodPost || !v.r.URL.Query().Has(onceParameter) {
			return next(v)
		}
		w := v.w
		key := sha256.Sum256([]byte(v.sessionSecret() + " " + v.r.URL.RequestURI() + " " + v.r.PostForm.Encode()))
		first, _ := a.byRequest.LoadOrStore(key, sync.OnceValue(func() *answer {
			made := &answer{header: http.Header{}}
			v.w, v.r = made, v.r.WithContext(context.WithoutCancel(v.r.Context()))
			v.answer(next)
			if made.status < http.StatusBadRequest {
				time.AfterFunc(answerKept, func() { a.byRequest.Delete(key) })
			} else {
				a.byRequest.Delete(key)
			}
			return made
		}))
		first.(func() *answer)().sendTo(w)
		return nil
	}
}

// answer is a response that can be sent more than once.
type answer struct {
	header http.Header
	status int
	bytes.Buffer
}

func (a *answer) Header() http.Header    { return a.header }
func (a *answer) WriteHeader(status int) { a.status = status }

func (a *answer) sendTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header.Clone())
	w.WriteHeader(a.status)
	_, _ = w.Write(a.Bytes()) // An error means that the browser has gone.
}
