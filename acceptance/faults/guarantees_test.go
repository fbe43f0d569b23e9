//go:build unix

package faults

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestEveryGuaranteeNamesATestThatExists(t *testing.T) {
	var sources []byte
	for _, pattern := range []string{"../*_test.go", "../../*/*/*_test.go", "../../*/*/*/*_test.go"} {
		for _, file := range must(filepath.Glob(pattern))(t) {
			sources = append(sources, must(os.ReadFile(file))(t)...)
		}
	}
	named := regexp.MustCompile(
		`\b(Test|Fuzz)[A-Z]\w+`,
	).FindAllString(string(must(os.ReadFile("../../docs/guarantees.md"))(t)), -1)
	if len(named) == 0 {
		t.Fatal("docs/guarantees.md names no test")
	}
	for _, name := range named {
		if !bytes.Contains(sources, []byte("func "+name+"(")) {
			t.Errorf("docs/guarantees.md names %s, which does not exist", name)
		}
	}
}
