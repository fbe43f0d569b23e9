package agenttool

// hookSeconds is above the time that a hook allows itself, so that it gets to say why it gave up.
const hookSeconds = 5

// Setup is what overlane setup adds for a tool.
type Setup struct {
	// Files begins with the one that has the hooks.
	Files []File
	// Notes are what the user has to know or do.
	Notes []string
}

// File is Overlane's part of one of a tool's files.
type File struct {
	// Path starts at the root of the checkout.
	Path string
	// Hooks go under the key "hooks" of a JSON file, each in a group of its own unless the file is Flat.
	Hooks []Hook
	Flat  bool
	// Server is the MCP entry, named overlane, under the key Servers. It is JSON, or lines of a TOML table.
	Servers, Server string
}

// Hook asks for an event. The timeout is in the tool's own unit; with none, the tool's limit stands.
type Hook struct {
	Event, Matcher string
	Timeout        int
}
