package mysqldb

import "context"

// Version reads how far the tables are migrated, 0 if there are none, and changes nothing. It may give ErrNewer.
func (s *Schema) Version(ctx context.Context) (int, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	return s.version(ctx, conn)
}
