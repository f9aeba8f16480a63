package mongostore

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Deployment is what MongoDB says about how it keeps the archive.
type Deployment struct {
	Version string
	Members int  // of the replica set that hold data; 0 for a lone server
	Sharded bool // it is reached through mongos, which does not show the shards' settings
	Capped  bool
	// Expiring are the collection's TTL indexes, but for the one that removes tombstones.
	Expiring []string
	// Volatile and UnjournaledMajority are false where Unchecked says why they could not be read.
	Volatile, UnjournaledMajority bool
	Unchecked                     error
}

// Inspect changes nothing.
func (a *Archive) Inspect(ctx context.Context) (d Deployment, err error) {
	err = a.call(ctx, func(ctx context.Context) error {
		var answer struct {
			Version, SetName, Msg string
			Hosts, Passives       []string
			StorageEngine         struct{ Persistent *bool }
			Config                struct{ WriteConcernMajorityJournalDefault *bool }
		}
		ask := func(command string) error {
			return a.client.Database("admin").RunCommand(ctx, is(command, 1)).Decode(&answer)
		}
		for _, command := range []string{"hello", "buildInfo"} {
			if err := ask(command); err != nil {
				return err
			}
		}
		d.Version, d.Members, d.Sharded = answer.Version, len(answer.Hosts)+len(answer.Passives), answer.Msg == "isdbgrid"
		d.Unchecked = ask("serverStatus")
		if d.Unchecked == nil && answer.SetName != "" {
			d.Unchecked = ask("replSetGetConfig")
		}
		isFalse := func(setting *bool) bool { return setting != nil && !*setting }
		d.Volatile = isFalse(answer.StorageEngine.Persistent)
		d.UnjournaledMajority = isFalse(answer.Config.WriteConcernMajorityJournalDefault)
		return a.inspectCollection(ctx, &d)
	})
	return d, err
}

func (a *Archive) inspectCollection(ctx context.Context, d *Deployment) error {
	found, err := a.players.Database().ListCollectionSpecifications(ctx, is("name", collection))
	if err != nil || len(found) == 0 {
		return err
	}
	d.Capped, _ = found[0].Options.Lookup("capped").BooleanOK()
	indexes, err := a.players.Indexes().ListSpecifications(ctx)
	for _, index := range indexes {
		if index.ExpireAfterSeconds != nil && index.KeysDocument.Lookup("erased").Type == bson.Type(0) {
			d.Expiring = append(d.Expiring, index.Name)
		}
	}
	return err
}
