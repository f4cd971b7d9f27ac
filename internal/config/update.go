package config

// Update says where releases are fetched from.
type Update struct {
	URL string `toml:"url"` // of the folder that holds the newest release's files
}
