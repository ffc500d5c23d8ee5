package dev.slotless.source.read;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.slotless.record.Json;
import dev.slotless.record.Operation;
import dev.slotless.record.Position;
import dev.slotless.source.catalog.Layout;
import dev.slotless.source.catalog.Row;
import dev.slotless.source.publish.Change;
import java.io.IOException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code cdc_events}. The operations are described in {@code log.sql}.
 *
 * @param partition the leaf's OID, or 0
 * @param data {@code changed_data}, as JSON
 */
record Event(Position position, long micros, Layout layout, long partition, String operation, String data) {

    Change toChange(Operation as) {
        Row before = null;
        Row after = null;
        try (JsonParser json = Json.FACTORY.createParser(data)) {
            json.nextToken();
            for (String side = json.nextFieldName(); side != null; side = json.nextFieldName()) {
                Row row = json.nextToken() == JsonToken.START_OBJECT ? row(json) : null;
                if (side.equals("old")) {
                    before = row;
                } else if (side.equals("new")) {
                    after = row;
                }
            }
        } catch (IOException e) {
            // The parser's message would quote the row.
            throw new ConnectException("Event " + position.event() + " of table " + layout.table() + " is damaged");
        }
        return new Change(layout, as, before, after, position, micros, data.length());
    }

    private Row row(JsonParser json) throws IOException {
        @Nullable String[] texts = new String[layout.columns().size()];
        for (String column = json.nextFieldName(); column != null; column = json.nextFieldName()) {
            String text = json.nextTextValue();
            int index = layout.indexOf(column);
            if (index >= 0) {
                texts[index] = text;
            }
        }
        return new Row(texts);
    }
}
