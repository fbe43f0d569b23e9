// Reference prints the command reference or the OpenAPI document, or writes the manual
// pages and completions.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/overlane/overlane/internal/reference"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) (err error) {
	var document []byte
	switch {
	case len(args) == 1 && args[0] == "markdown":
		document = reference.Markdown()
	case len(args) == 1 && args[0] == "openapi":
		document, err = reference.OpenAPI()
	case len(args) == 2 && args[0] == "extras":
		return reference.WriteExtras(args[1])
	default:
		return errors.New("usage: reference markdown | openapi | extras DIR")
	}
	_, writeErr := os.Stdout.Write(document)
	return errors.Join(err, writeErr)
}
