/** Alters a SQLite log as an attacker would, for the tests of the audit. */

import { recordChecksum, TOPIC_CHECKSUM, valueChecksum } from "../sqlite/checksums.ts";
import { isCompacted, RECORD_COLUMNS, tableName } from "../sqlite/table.ts";

/** Recomputes a topic's checksums and marks every gap as accepted, so that the log itself notices no change. */
export function forgeChecksums(database, topic) {
  const update = database.prepare(`UPDATE ${tableName(topic)} SET value_checksum = ?, checksum = ? WHERE offset = ?`);
  for (const row of database.prepare(`SELECT ${RECORD_COLUMNS} FROM ${tableName(topic)}`).all()) {
    const ofValue = valueChecksum(row.offset, row.value);
    update.run(ofValue, recordChecksum(topic, row, ofValue), row.offset);
  }
  const sum = isCompacted(topic) ? `(SELECT ifnull(sum(checksum), 0) & 0xffffffff FROM ${tableName(topic)})` : 0;
  database.exec(`UPDATE topics SET records_checksum = ${sum} WHERE name = '${topic}'`);
  database.exec(`UPDATE topics SET checksum = ${TOPIC_CHECKSUM}`);
  database.prepare("INSERT INTO losses SELECT name, start_offset, end_offset FROM topics WHERE name = ?").run(topic);
}
