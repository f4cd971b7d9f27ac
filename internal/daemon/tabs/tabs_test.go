package tabs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"construct/internal/api"
	"construct/internal/api/tabtree"
	"construct/internal/daemon/feed"
	"construct/internal/daemon/problem"
	"construct/internal/store"
)

func open(t *testing.T, path string) *Service {
	s := Open(Options{
		Path: path, Feed: &feed.Feed{}, Problems: &problem.List{}, Exists: func(id string) bool { return id != "gone" },
		ProjectOf: func(id string) string { return map[string]string{"a": "/shop", "b": "/api", "c": "/api"}[id] },
	})
	t.Cleanup(func() { _ = s.writer.Close(func() error { return nil }) })
	return s
}

func newService(t *testing.T, file string) *Service {
	path := filepath.Join(t.TempDir(), "layout.json")
	if file != "" {
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return open(t, path)
}

// firstUpdate is the layout that a new client is sent.
func firstUpdate(s *Service) api.Layout {
	var u api.Update
	s.Source("new")(&u, feed.Changes{})
	return *u.Layout
}

func expect(t *testing.T, s *Service, want string) {
	t.Helper()
	var tabs []string
	for _, tab := range firstUpdate(s).Tabs {
		tabs = append(tabs, fmt.Sprint(tab.ID, tab.Name, tabtree.Sessions(tab.Root)))
	}
	if got := strings.Join(tabs, " "); got != want {
		t.Errorf("the tabs are %s, want %s", got, want)
	}
}

func openPane(t *testing.T, s *Service, session string, place api.Place, from string) {
	t.Helper()
	if _, err := s.OpenPane(api.OpenPaneRequest{Session: session, Place: place, From: from}); err != nil {
		t.Error(err)
	}
}

func TestSplitsAtTheSameMomentAreAllKept(t *testing.T) {
	s := newService(t, "")
	openPane(t, s, "a", api.NewTab, "")
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() { openPane(t, s, fmt.Sprint(i), []api.Place{api.ToRight, api.Below}[i%2], "a") })
	}
	all.Wait()
	if tabs := firstUpdate(open(t, s.Path)).Tabs; len(tabs) != 1 || len(tabtree.Sessions(tabs[0].Root)) != 9 {
		t.Errorf("stored: %+v", tabs)
	}
}

func TestATabKeepsItsIDAndNameAndNoIDComesBack(t *testing.T) {
	s := newService(t, "")
	openPane(t, s, "a", api.NewTab, "")
	if _, err := s.Rename(api.RenameTabRequest{Tab: "t1", Name: " api "}); err != nil {
		t.Fatal(err)
	}
	openPane(t, s, "b", api.ToRight, "a")
	openPane(t, s, "c", api.Below, "closed meanwhile")
	expect(t, s, "t1api[a b] t2[c]")
	s.Forget("a")
	s.Forget("c")
	if err := s.Flush(); err != nil {
		t.Fatal(err)
	}
	s = open(t, s.Path)
	openPane(t, s, "d", api.NewTab, "b")
	expect(t, s, "t1api[b] t3[d]")
}

func TestBadRequestsAreRefused(t *testing.T) {
	s := newService(t, "")
	_, noPlace := s.OpenPane(api.OpenPaneRequest{Session: "a", Place: "left"})
	_, noSession := s.OpenPane(api.OpenPaneRequest{Session: "gone", Place: api.Here})
	_, noTab := s.Rename(api.RenameTabRequest{Tab: "t9"})
	_, tooLong := s.Rename(api.RenameTabRequest{Name: strings.Repeat("n", api.MaxName+1)})
	for err, want := range map[error]api.Code{
		noPlace: api.Invalid, noSession: api.NotFound, noTab: api.NotFound, tooLong: api.TooLarge,
	} {
		if api.CodeOf(err) != want {
			t.Errorf("got %v, want an error of the kind %s", err, want)
		}
	}
	expect(t, s, "")
}

func TestAResizeLeavesAnotherClientsNewPaneItsShare(t *testing.T) {
	s := newService(t, "")
	openPane(t, s, "a", api.NewTab, "")
	openPane(t, s, "b", api.ToRight, "a")
	openPane(t, s, "c", api.ToRight, "b")
	l, err := s.Resize(api.ResizeRequest{Shares: []api.Share{{Session: "a", Weight: 10}, {Session: "b", Weight: 50}}})
	if panes := l.Tabs[0].Root.Children; err != nil || panes[0].Weight != 10 || panes[1].Weight != 50 || panes[2].Weight != 20 {
		t.Errorf("%v: %+v %+v %+v", err, panes[0], panes[1], panes[2])
	}
}

func TestMovingTheFocusWritesNothingAndTellsNobodyUntilTheDaemonExits(t *testing.T) {
	s := newService(t, "")
	openPane(t, s, "a", api.NewTab, "")
	openPane(t, s, "b", api.NewTab, "")
	revision := s.Feed.Revision()
	if err := os.Remove(s.Path); err != nil {
		t.Fatal(err)
	}
	_, err := s.Focus(api.FocusRequest{Session: "a"})
	// A client of the first release sends the whole layout for that. Replace writes whatever is due.
	err = errors.Join(err, s.Replace("old", firstUpdate(s)))
	if _, missing := os.Stat(s.Path); err != nil || missing == nil || s.Feed.Revision() != revision {
		t.Errorf("%v: the file was written, or the clients were told", err)
	}
	if err := s.Flush(); err != nil || firstUpdate(open(t, s.Path)).Current != 0 {
		t.Errorf("%v: the focus was not stored", err)
	}
}

func TestAWholeLayoutFromAnOldClientKeepsIDsAndNames(t *testing.T) {
	s := newService(t, `{"version":2,"last_id":4,"tabs":[
		{"id":"t4","name":"api","root":{"children":[{"session":"a"},{"session":"b"}]}}]}`)
	err := s.Replace("old", api.Layout{Tabs: []api.Tab{{Root: &api.Node{Session: "a"}}, {Root: &api.Node{Session: "b"}}}})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, s, "t4api[a] t5[b]")
}

func TestVersion1IsMigrated(t *testing.T) {
	s := newService(t, `{"version":1,"current":1,"sidebar_width":20,"folded":["ops"],"tabs":[{"root":{"session":"a"}},
		{"focus":"b","zoomed":true,"root":{"stacked":true,"children":[{"session":"b","weight":3},{"session":"c"}]}}]}`)
	expect(t, s, "t1[a] t2[b c]")
	l := firstUpdate(s)
	if tab := l.Tabs[1]; l.Current != 1 || l.SidebarWidth != 20 || len(l.Folded) != 1 ||
		tab.Focus != "b" || !tab.Zoomed || !tab.Root.Stacked || tab.Root.Children[0].Weight != 3 {
		t.Errorf("got %+v", l)
	}
	openPane(t, s, "d", api.NewTab, "")
	expect(t, open(t, s.Path), "t1[a] t2[b c] t3[d]")
}

func TestAFileFromALaterVersionIsLeftAlone(t *testing.T) {
	const later = `{"version":3,"projects":[]}`
	s := newService(t, later)
	openPane(t, s, "a", api.NewTab, "")
	expect(t, s, "t1[a]")
	err := s.Replace("old", api.Layout{})
	if text, _ := os.ReadFile(s.Path); string(text) != later || !errors.Is(err, store.ErrNewer) || len(s.Problems.All()) == 0 {
		t.Errorf("the file is %s, the error %v, and the problems %q", text, err, s.Problems.All())
	}
}

func TestStoredTabsGoToTheProjectOfTheirFirstPane(t *testing.T) {
	s := newService(t, `{"version": 1, "current": 1, "tabs": [{"root": {"children": [{"session": "a"}, {"session": "b"}]}},
		{"root": {"session": "c"}}, {"root": {"session": "far:d"}}]}`)
	var projects []string
	for _, tab := range firstUpdate(s).Tabs {
		projects = append(projects, tab.Project)
	}
	if got := fmt.Sprintf("%q", projects); got != `["/shop" "/api" ""]` || firstUpdate(s).Current != 1 {
		t.Errorf("the projects are %s", got)
	}
}

func TestAClientComesBackToItsOwnTab(t *testing.T) {
	s := newService(t, "")
	visit := func(terminal, session string) (openedOn string) {
		var u api.Update
		place := &Place{}
		source, detach := s.Attach(place, terminal)
		defer detach()
		s.Source(terminal)(&u, feed.Changes{})
		source(&u, feed.Changes{})
		if _, err := s.FocusFrom(place, api.FocusRequest{Session: session}); err != nil {
			t.Error(err)
		}
		return u.Layout.Tabs[u.Layout.Current].Focus
	}
	for _, session := range []string{"a", "b", "c"} {
		openPane(t, s, session, api.NewTab, "")
	}
	left := &Place{terminal: "left", focus: api.FocusRequest{Session: "a"}}
	right := &Place{terminal: "right", focus: api.FocusRequest{Session: "b"}}
	s.places = []*Place{left, right}
	if got := visit("left", "a") + visit("right", "c") + visit("new", "a"); got != "abc" {
		t.Errorf("they opened on %s", got)
	}
}
