package home

import (
	"errors"
	"io/fs"
	"os"
	"slices"
)

// Login is a token saved for one server. A token belongs to one project, so a server
// may have several.
type Login struct {
	Server  string `json:"server"`
	Project string `json:"project"` // empty for an administrator
	Token   string `json:"token"`
}

func (d Dir) logins() ([]Login, error) {
	logins, err := readJSON[[]Login](d.Path("logins.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return logins, err
}

// Token returns the newest token saved for a server that can reach one of the projects.
// Failing that it returns the newest, so that the server can say whose it is.
func (d Dir) Token(server string, projects ...string) (string, error) {
	logins, err := d.logins()
	var newest string
	for _, login := range slices.Backward(logins) {
		switch {
		case login.Server != server:
		case slices.Contains(projects, login.Project) || login.Project == "":
			return login.Token, nil
		case newest == "":
			newest = login.Token
		}
	}
	return newest, err
}

// SaveLogin saves a token in place of the one for the same server and project.
func (d Dir) SaveLogin(login Login) error {
	return d.editLogins(func(logins []Login) []Login {
		replaced := func(l Login) bool { return l.Server == login.Server && l.Project == login.Project }
		return append(slices.DeleteFunc(logins, replaced), login)
	})
}

// ForgetLogins removes the tokens saved for a server.
func (d Dir) ForgetLogins(server string) error {
	return d.editLogins(func(logins []Login) []Login {
		return slices.DeleteFunc(logins, func(l Login) bool { return l.Server == server })
	})
}

func (d Dir) editLogins(edit func([]Login) []Login) error {
	logins, err := d.logins()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return writeJSON(d.Path("logins.json"), edit(logins))
}
