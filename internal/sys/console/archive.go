package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"construct/internal/store"
	"construct/term"
)

// version is that of every file of a console.
const version = 1

// screenFile is a checkpoint on disk.
type screenFile struct {
	Version  int              `json:"version"`
	Log      int64            `json:"log"` // the first log to replay
	Blocks   map[uint64]place `json:"blocks,omitempty"`
	Terminal json.RawMessage  `json:"terminal"`
}

// place is where a block of history lies. A pack is the blocks that were new at one checkpoint, end to end.
type place struct {
	Pack   int64  `json:"pack"`
	Offset int64  `json:"offset"`
	Size   uint32 `json:"size"`
	CRC    uint32 `json:"crc"`
}

func screenPath(dir string) string { return filepath.Join(dir, "screen.json") }

// archive stores checkpoints, and holds the blocks of history that the emulator has let go of.
type archive struct {
	fault func(error)

	mu     sync.RWMutex // readers keep packs from being removed
	packs  series
	places map[uint64]place
	held   map[uint64][]byte // blocks that are in no pack
}

// pin keeps the blocks that there are now until the returned function is called.
func (a *archive) pin() (unpin func()) {
	a.mu.RLock()
	return a.mu.RUnlock
}

// load reads a block. The archive must be pinned.
func (a *archive) load(id uint64) ([]byte, error) {
	if data, ok := a.held[id]; ok {
		return data, nil
	}
	at := a.places[id]
	path := a.packs.path(at.Pack)
	data, err := readAt(path, at)
	if err != nil {
		err = fmt.Errorf("part of its history cannot be read: %w", err)
		a.fault(err)
	}
	return data, err
}

func readAt(path string, at place) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && at.Offset+int64(at.Size) <= info.Size() {
		data := make([]byte, at.Size)
		if _, err := file.ReadAt(data, at.Offset); err == nil && crc32.ChecksumIEEE(data) == at.CRC {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%s is damaged", path)
}

// save writes a checkpoint that log follows. Until it is whole and synced, the one before it stays usable.
func (a *archive) save(dir string, checkpoint term.Checkpoint, log int64) error {
	packs := packsIn(dir)
	file := screenFile{Version: version, Log: log, Blocks: map[uint64]place{}, Terminal: checkpoint.State}
	fresh := map[uint64][]byte{}
	for _, block := range checkpoint.New {
		fresh[block.ID] = block.Data
	}
	var pack [][]byte
	var size int64
	inUse := map[int64]bool{}
	for _, id := range checkpoint.Live {
		at, stored := a.places[id]
		data, isNew := fresh[id]
		if !isNew && !stored {
			data, isNew = a.held[id]
		}
		if isNew {
			at = place{log, size, uint32(len(data)), crc32.ChecksumIEEE(data)}
			pack, size = append(pack, data), size+int64(len(data))
		}
		file.Blocks[id], inUse[at.Pack] = at, true
	}
	text, err := json.Marshal(file)
	if err == nil && size > 0 {
		err = store.Replace(packs.path(log), bytes.Join(pack, nil))
	}
	if err == nil {
		err = store.Replace(screenPath(dir), append(text, '\n'))
	}
	if err != nil {
		_ = os.Remove(packs.path(log))
		return err
	}
	a.mu.Lock()
	a.packs, a.places, a.held = packs, file.Blocks, nil
	a.mu.Unlock()
	packs.keep(func(n int64) bool { return inUse[n] })
	logsIn(dir).keep(func(n int64) bool { return n >= log })
	return nil
}

// loadAll moves every block into memory, so that the files can go.
func (a *archive) loadAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	held := map[uint64][]byte{}
	maps.Copy(held, a.held)
	for id := range a.places {
		if data, err := a.load(id); err == nil {
			held[id] = data
		}
	}
	a.places, a.held = nil, held
}
