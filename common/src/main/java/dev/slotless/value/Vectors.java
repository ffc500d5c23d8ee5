package dev.slotless.value;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.connect.data.Struct;

/** pgvector's input forms. */
final class Vectors {
    private Vectors() {}

    static String denseText(List<?> elements) {
        return elements.stream().map(String::valueOf).collect(joining(",", "[", "]"));
    }

    static String sparseText(Struct vector) {
        Map<?, ?> elements = new TreeMap<>((Map<?, ?>) vector.getWithoutDefault("vector"));
        return elements.entrySet().stream()
                .map(element -> element.getKey() + ":" + element.getValue())
                .collect(joining(",", "{", "}/" + vector.getWithoutDefault("dimensions")));
    }
}
