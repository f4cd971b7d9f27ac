package tabs

import (
	"encoding/json"

	"construct/internal/api"
)

const fileVersion = 2

// stored is layout.json.
type stored struct {
	api.Layout
	LastID int `json:"last_id"` // the number in the newest tab's id
}

// migrate1 gives the tabs their ids.
func migrate1(old []byte) ([]byte, error) {
	var s stored
	if err := json.Unmarshal(old, &s.Layout); err != nil {
		return nil, err
	}
	for i := range s.Tabs {
		s.LastID++
		s.Tabs[i].ID = tabID(s.LastID)
	}
	return json.Marshal(s)
}
