package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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

// readConfig reads the worktree's file. Where that names no server, as on a branch older than the
// file, the base's fills in: taking the local server there would hide everybody's claims.
func readConfig(ctx context.Context, repo *git.Repo) (file configFile, err error) {
	if repo == nil {
		return file, nil
	}
	path, emptied := filepath.Join(repo.Root, configName), false
	if repo.Root != "" {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return file, api.Fail(api.CodeInvalid, "%v", err)
		}
		emptied = err == nil && len(bytes.TrimSpace(text.FromFile(data))) == 0
		if file, err = parseConfig(path, data); err != nil || file.Server.value != "" {
			return file, err
		}
	}
	inBase, err := repo.BaseFile(ctx, configName)
	if err != nil {
		return file, fmt.Errorf("cannot tell whether the base has a %s: %w", configName, err)
	}
	base, err := parseConfig(inBase.Revision, inBase.Content)
	if err == nil && emptied && base == (configFile{}) {
		err = api.Fail(api.CodeInvalid, "%s is empty; restore it, or delete it to use the local server", path)
	}
	return configFile{base.Server, cmp.Or(file.Project, base.Project)}, err
}

// parseConfig refuses an unknown key or an empty value, either of which would mean the local server.
func parseConfig(source string, data []byte) (file configFile, err error) {
	if len(data) == 0 {
		return file, nil
	}
	err = toml.NewDecoder(bytes.NewReader(text.FromFile(data))).DisallowUnknownFields().Decode(&file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return file, api.Fail(api.CodeInvalid, "%s, line %d: unknown key %q; the keys are server and project",
			source, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return file, api.Fail(api.CodeInvalid,
			`%s, line %d: %s; a line reads like server = "https://overlane.example.com"`,
			source, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err != nil {
		return file, api.Fail(api.CodeInvalid, "%s: %v", source, err)
	}
	return file, nil
}

// serverURL gives the spellings of a server's address one form.
func serverURL(input string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(input))
	switch {
	case err == nil && u.User != nil:
		return "", api.Invalid("server",
			"the URL must not hold a user or a password; use OVERLANE_TOKEN or overlane login")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" ||
		u.Fragment != "":
		return "", api.Invalid("server",
			"%q is not a URL like https://overlane.example.com or http://127.0.0.1:7420", input)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
	return u.Scheme + "://" + host + strings.TrimRight(u.EscapedPath(), "/"), nil
}
