package config

// Update says where releases are fetched from.
type Update struct {
	URL string `toml:"url"`
}
