package checkout

import (
	"bytes"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/git"
	"github.com/overlane/overlane/internal/text"
)

const configName = ".overlane.toml"

type configFile struct {
	Server  setting `toml:"server"`
	Project setting `toml:"project"`
}

// setting is a struct so that the decoder asks it, and it can refuse an empty value.
type setting struct{ value string }

func (s *setting) UnmarshalText(input []byte) error {
	if s.value = strings.TrimSpace(string(input)); s.value == "" {
		return errors.New("the value is empty")
	}
	return nil
}

// readConfigFile refuses an unknown key or an empty value: either would mean the local
// server, which hides everybody's claims.
func readConfigFile(repo *git.Repo) (file configFile, err error) {
	if repo == nil || repo.Root == "" {
		return file, nil
	}
	path := filepath.Join(repo.Root, configName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(text.FromFile(data))).DisallowUnknownFields().Decode(&file)
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return file, api.Fail(api.CodeInvalid, "%s, line %d: unknown key %q; the keys are server and project", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return file, api.Fail(api.CodeInvalid, `%s, line %d: %s; a line reads like server = "https://overlane.example.com"`, path, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err != nil {
		return file, api.Fail(api.CodeInvalid, "%s: %v", path, err)
	}
	return file, nil
}

// ServerURL gives the spellings of a server's address one form.
func ServerURL(input string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(input))
	switch {
	case err == nil && u.User != nil:
		return "", api.Invalid("server", "the URL must not hold a user or a password; use OVERLANE_TOKEN or overlane login")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" || u.Fragment != "":
		return "", api.Invalid("server", "%q is not a URL like https://overlane.example.com or http://127.0.0.1:7420", input)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort) + strings.TrimRight(u.EscapedPath(), "/"), nil
}
