package dev.drover.server.http;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.ImageView;
import dev.drover.protocol.api.Page;
import dev.drover.server.image.ImageStore;
import dev.drover.server.vm.Vm;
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
                Checks.label("name", name),
                call.caller().name(),
                call.request().entity().getDataBytes());
    }

    CompletableFuture<Page<ImageView>> list(Call call) {
        int limit = call.limit();
        return images.after(call.after(Lists.SORT_KEY), limit + 1)
                .thenApply(found -> Lists.page(found, limit, ImageView::name));
    }

    CompletableFuture<ImageView> show(Call call) {
        String name = call.path("name");
        return images.named(List.of(name))
                .thenApply(found -> found.stream()
                        .findFirst()
                        .orElseThrow(() -> Responses.notFound("image", name, "See drover image list.")));
    }

    /** A VM that is created just as its image goes fails to start, and says why. No VM loses a disk: hosts keep their own copies. */
    CompletableFuture<Void> delete(Call call) {
        return show(call)
                .thenApply(image -> {
                    Privacy.requireOwner(call.caller(), "The image '" + image.name() + "'", image.owner());
                    return image;
                })
                .thenCompose(image -> lists.find(
                                new Catalog.Filter(VmRoutes.KIND, VmRoutes.LIVE, null, null),
                                vm -> ((Vm) vm)
                                        .images().stream()
                                                .anyMatch(used -> used.name().equals(image.name())))
                        .thenCompose(user -> {
                            if (user.isPresent()) {
                                throw new Refusal(
                                                Refusal.Code.IN_USE,
                                                "The image '" + image.name() + "' is in use by VM "
                                                        + user.get().summary().id() + ".",
                                                "Delete the VMs that use it first.")
                                        .exception();
                            }
                            return images.delete(image);
                        }));
    }
}
