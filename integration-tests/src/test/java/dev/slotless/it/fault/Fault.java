package dev.slotless.it.fault;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** The kinds of fault. Those that take long to get over are drawn less often. */
enum Fault {
    WORKER_KILLED(2),
    WORKER_FROZEN(3),
    BROKER_RESTARTED(2),
    SOURCE_CRASHED(4),
    DESTINATION_CRASHED(4),
    SOURCE_CUT(8),
    DESTINATION_CUT(9),
    BROKER_CUT(6),
    REBALANCED(6),
    RECONFIGURED(6);

    private final int weight;

    Fault(int weight) {
        this.weight = weight;
    }

    /** One worker must stay to take over, and one that is starting may give up without a broker. */
    boolean needsBothWorkers() {
        return this == WORKER_KILLED || this == WORKER_FROZEN || this == BROKER_RESTARTED;
    }

    /** Every kind once, and then shuffled decks in which each is as often as its weight says. */
    static List<Fault> draw(int count, Random random) {
        List<Fault> faults = new ArrayList<>(List.of(values()));
        Collections.shuffle(faults, random);
        while (faults.size() < count) {
            List<Fault> deck = new ArrayList<>();
            for (Fault fault : values()) {
                deck.addAll(Collections.nCopies(fault.weight, fault));
            }
            Collections.shuffle(deck, random);
            faults.addAll(deck);
        }
        return faults.subList(0, count);
    }
}
