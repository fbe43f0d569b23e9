package localpg

import (
	"fmt"
	"io"
	"net/http"
)

// progressEvery is how much of a download passes between two reports.
const progressEvery = 2 << 20

// reportingTransport tells a log how far each download has come.
type reportingTransport struct{ log io.Writer }

func (t reportingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil && response.StatusCode == http.StatusOK {
		response.Body = &reportingBody{ReadCloser: response.Body, log: t.log, size: response.ContentLength}
	}
	return response, err
}

type reportingBody struct {
	io.ReadCloser
	log        io.Writer
	read, size int64
}

func (b *reportingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	before := b.read
	if b.read += int64(n); b.read/progressEvery > before/progressEvery {
		var of string
		if b.size > 0 {
			of = fmt.Sprintf(" of %d", b.size>>20)
		}
		fmt.Fprintf(b.log, "downloaded %d%s MB\n", b.read>>20, of)
	}
	return n, err
}
