package dev.rabbet.store;

import dev.rabbet.engine.match.PreparedIndex;
import dev.rabbet.engine.spec.JsonObject;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** What {@code prepare} says about an index. */
public record IndexDefinition(List<String> on, @Nullable String time) {
    public static IndexDefinition read(JsonObject body) {
        if (!body.has("time")) {
            body.required("on");
        }
        return new IndexDefinition(
                body.has("time") ? body.texts("on") : body.someTexts("on"), body.optionalText("time"));
    }

    /** Throws unless a table of this schema can have the index. */
    public PreparedIndex.Columns columns(Schema schema) {
        return PreparedIndex.Columns.named(on, time, schema);
    }
}
