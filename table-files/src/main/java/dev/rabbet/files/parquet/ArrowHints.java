package dev.rabbet.files.parquet;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** The Arrow schema that Arrow-based writers keep in a footer, for what Parquet cannot say: zones and durations. */
final class ArrowHints {
    static final String KEY = "ARROW:schema";

    private ArrowHints() {}

    static String encode(Schema schema) {
        return Base64.getEncoder().encodeToString(schema.serializeAsMessage());
    }

    static List<Field> decode(Map<String, String> footer) {
        String encoded = footer.get(KEY);
        try {
            return encoded == null
                    ? List.of()
                    : Schema.deserializeMessage(
                                    ByteBuffer.wrap(Base64.getDecoder().decode(encoded)))
                            .getFields();
        } catch (RuntimeException unreadable) {
            // It may hold types that Arrow Java lacks. Parquet's own schema still gives every value.
            return List.of();
        }
    }
}
