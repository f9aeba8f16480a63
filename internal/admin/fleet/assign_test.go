package fleet

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"testing"
)

func named(count int) (members []Member) {
	for i := range count {
		members = append(members, Member{ID: strconv.Itoa(i), Name: "node-" + strconv.Itoa(i), State: Ready, Duties: []Duty{Players}})
	}
	return members
}

func TestSharesAreEvenAndFewPartitionsMove(t *testing.T) {
	for _, partitions := range []int{1, 64, 1024} {
		var before []int
		for count := 1; count <= 20; count++ {
			owners, moved := Assign(named(count), Players, partitions), 0
			for member := range count {
				if share := len(shareOf(owners, member)); share < partitions/count || share > (partitions+count-1)/count || slices.Contains(owners, -1) {
					t.Fatalf("node %d of %d has %d of %d partitions", member, count, share, partitions)
				}
			}
			for partition := range before {
				if before[partition] != owners[partition] {
					moved++
				}
			}
			if before = owners; moved > partitions/count+partitions/6+1 {
				t.Errorf("node number %d moves %d of %d partitions", count, moved, partitions)
			}
		}
	}
}

func TestOnlyReadyNodesWithTheDutyGetAShare(t *testing.T) {
	members := named(4)
	members[0].State, members[1].State, members[2].Duties = Leaving, Stuck, nil
	if owners := Assign(members, Players, 8); len(shareOf(owners, 3)) != 8 {
		t.Errorf("owners %v", owners)
	}
	if owners := Assign(members, Rewards, 8); owners != nil {
		t.Errorf("owners %v of a duty that nobody has", owners)
	}
}

func TestRecordsOfFormatOneAreRead(t *testing.T) {
	record, err := os.ReadFile("testdata/member-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	with := func(old, changed string) []byte { return bytes.Replace(record, []byte(old), []byte(changed), 1) }
	killed := with(`"started":"2027-03-01T10`, `"started":"2027-03-01T09`)
	members := decode([][]byte{record, killed, with(`"format":1`, `"format":2`), []byte("{")})
	if len(members) != 1 {
		t.Fatalf("members %+v", members)
	}
	if m := members[0]; m.Name != "eu-1" || m.TCP != "10.0.0.5:7481" || !m.TLS || !m.Tokens || m.Started.Hour() != 10 || m.Partitions != 64 || len(m.Duties) != 2 {
		t.Errorf("member %+v", m)
	}
}
