package testenv

import (
	"context"
	"os"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// MongoSet starts a replica set of three, and returns its URL and its members. The first is the primary.
func MongoSet(t testing.TB) (url string, members []*Server) {
	t.Helper()
	var addrs []string
	var listed bson.A
	for i := range 3 {
		member := Mongo(t, "--replSet", "questd", "--oplogSize", "16")
		members, addrs = append(members, member), append(addrs, member.Addr)
		listed = append(listed, bson.M{"_id": i, "host": member.Addr, "priority": 3 - i})
	}
	client, err := mongo.Connect(options.Client().ApplyURI(members[0].URL).SetDirect(true))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Disconnect(context.Background()) }()
	admin := client.Database("admin")
	settings := bson.M{"electionTimeoutMillis": 2000, "heartbeatIntervalMillis": 200}
	config := bson.M{"_id": "questd", "members": listed, "settings": settings}
	if err := admin.RunCommand(t.Context(), bson.M{"replSetInitiate": config}).Err(); err != nil {
		t.Fatal(err)
	}
	Eventually(t, "the first member to be the primary", func() bool {
		var hello struct{ IsWritablePrimary bool }
		return admin.RunCommand(t.Context(), bson.M{"hello": 1}).Decode(&hello) == nil && hello.IsWritablePrimary
	})
	return "mongodb://" + strings.Join(addrs, ",") + "/questd?replicaSet=questd", members
}

// CopyFiles backs a server up while it is down. The result puts those files back, and restarts it.
func (s *Server) CopyFiles() (restore func()) {
	s.t.Helper()
	backup := s.t.TempDir()
	replace := func(to, from string) {
		s.Kill()
		if err := os.RemoveAll(to); err != nil {
			s.t.Fatal(err)
		}
		if err := os.CopyFS(to, os.DirFS(from)); err != nil {
			s.t.Fatal(err)
		}
		s.Start()
	}
	replace(backup, s.dir)
	return func() { replace(s.dir, backup) }
}
