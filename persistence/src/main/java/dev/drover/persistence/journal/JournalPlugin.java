package dev.drover.persistence.journal;

import com.typesafe.config.Config;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.jdbc.journal.JdbcAsyncWriteJournal;
import scala.Function1;
import scala.concurrent.Future;
import scala.jdk.javaapi.FutureConverters;
import scala.runtime.BoxedUnit;

/** The JDBC plugin, but it replays without building a stream, which would be most of a small entity's recovery. */
public final class JournalPlugin extends JdbcAsyncWriteJournal {
    public JournalPlugin(Config config) {
        super(config);
    }

    /** Drover asks for no limit on the count. */
    @Override
    public Future<BoxedUnit> asyncReplayMessages(
            String actor, long from, long to, long most, Function1<PersistentRepr, BoxedUnit> each) {
        return FutureConverters.asScala(((JournalDao) journalDao()).replay(actor, from, to, each::apply));
    }
}
