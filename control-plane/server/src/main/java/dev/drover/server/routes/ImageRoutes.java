package dev.drover.server.routes;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.Page;
import dev.drover.server.http.Call;
import dev.drover.server.http.Pages;
import dev.drover.server.http.Parameter;
import dev.drover.server.http.Privacy;
import dev.drover.server.http.Responses;
import dev.drover.server.image.ImageStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@code /v1/images}. */
final class ImageRoutes {
    private final ImageStore images;
    private final Lists lists;

    ImageRoutes(ImageStore images, Lists lists) {
        this.images = images;
        this.lists = lists;
    }

    CompletableFuture<ImageView> add(Call call) {
        String name = call.text(Parameter.NAME);
        if (name == null) {
            throw Refusal.invalid("The image has no name.", "Add ?name=NAME to the URL, and send the file as the body.")
                    .exception();
        }
        return images.add(
                Checks.imageName("name", name),
                call.caller().name(),
                call.text(Parameter.SHA256),
                call.request().entity().getDataBytes());
    }

    CompletableFuture<Page<ImageView>> list(Call call) {
        int limit = call.limit();
        return images.after(call.after("[A-Za-z0-9._ -]+"), limit + 1)
                .thenCompose(images::withCopies)
                .thenApply(found -> Pages.of(found, limit, ImageView::name));
    }

    CompletableFuture<ImageView> show(Call call) {
        return find(call)
                .thenCompose(image -> images.withCopies(List.of(image)))
                .thenApply(found -> found.get(0));
    }

    private CompletableFuture<ImageView> find(Call call) {
        String name = call.path("name");
        return images.named(name)
                .thenApply(
                        found -> found.orElseThrow(() -> Responses.notFound("image", name, "See drover image list.")));
    }

    CompletableFuture<Void> delete(Call call) {
        return find(call).thenCompose(image -> {
            Privacy.requireOwner(call.caller(), "The image '" + image.name() + "'", image.owner());
            return lists.fresh(catalog -> images.delete(image, call.caller().name()));
        });
    }
}
