package dev.drover.server.api.storage;

import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.api.Checks;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.protocol.api.user.Role;
import dev.drover.protocol.api.user.UserList;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Call;
import dev.drover.server.api.http.Pages;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Privacy;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Responses;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Lists;
import dev.drover.server.api.read.SiteRules;
import dev.drover.server.image.ImageStore;
import dev.drover.server.quota.Budgets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.jspecify.annotations.Nullable;

/** {@code /v1/images}. */
public final class ImageRoutes implements Resource {
    private final ImageStore images;
    private final Lists lists;
    private final Budgets budgets;
    private final SiteRules rules;

    public ImageRoutes(ImageStore images, Lists lists, Budgets budgets, SiteRules rules) {
        this.rules = rules;
        this.images = images;
        this.lists = lists;
        this.budgets = budgets;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addImage", "POST /v1/images", Access.USER)
                        .summary("Upload a qcow2, raw or ISO image under a name")
                        .takes(Body.BYTES)
                        .query(Parameter.NAME, Parameter.SHA256, Parameter.SHARED, Parameter.FILE, Parameter.TEMPORARY)
                        .gives(201, Body.json(ImageView.class))
                        .to(this::add),
                Route.of("listImages", "GET /v1/images", Access.VIEWER)
                        .summary("List the caller's images and the shared ones or, as an operator, all")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(ImageView.class))
                        .to(this::list),
                Route.of("showImage", "GET /v1/images/{name}", Access.VIEWER)
                        .summary("Show the caller's image of that name, or else the shared one")
                        .query(Parameter.OWNER)
                        .gives(200, Body.json(ImageView.class))
                        .to(this::show),
                Route.of("downloadImage", "GET /v1/images/{name}/content", Access.USER)
                        .summary("The bytes of an image")
                        .query(Parameter.OWNER)
                        .gives(200, Body.BYTES)
                        .to(call -> find(call)
                                .thenApply(image -> bytes(images.file(image.sha256())
                                        .orElseThrow(() -> new Refusal(
                                                        Refusal.Code.UNAVAILABLE,
                                                        "This server has no copy of the image yet.",
                                                        "Try again shortly, or ask another.")
                                                .exception())))),
                Route.of("shareImage", "POST /v1/images/{name}/share", Access.USER)
                        .summary("Let every user, or those that are listed, see and boot an image")
                        .mayTake(Body.json(UserList.class))
                        .query(Parameter.OWNER)
                        .gives(200, Body.json(ImageView.class))
                        .to(call -> setShared(call, true, UserList.unlessEveryone(sharedWith(call)))),
                Route.of("unshareImage", "POST /v1/images/{name}/unshare", Access.USER)
                        .summary("Make an image private again")
                        .query(Parameter.OWNER)
                        .gives(200, Body.json(ImageView.class))
                        .to(call -> setShared(call, false, null)),
                Route.of("deleteImage", "DELETE /v1/images/{name}", Access.USER)
                        .summary("Delete an image that no VM uses")
                        .query(Parameter.OWNER)
                        .to(this::delete));
    }

    CompletableFuture<ImageView> add(Call call) {
        String name = call.text(Parameter.NAME);
        if (name == null) {
            throw Refusal.invalid("The image has no name.", "Add ?name=NAME to the URL, and send the file as the body.")
                    .exception();
        }
        Checks.displayName("name", name);
        boolean temporary = call.flag(Parameter.TEMPORARY, false);
        return budgets.of(call.caller().name())
                .thenCompose(budget -> images.add(
                        new ImageStore.Upload(
                                name,
                                call.flag(Parameter.SHARED, call.caller().isAtLeast(Role.OPERATOR) && !temporary),
                                call.text(Parameter.SHA256),
                                call.flag(Parameter.FILE, false),
                                temporary),
                        budget,
                        call.request().entity().getDataBytes()));
    }

    public static HttpResponse bytes(Path file) {
        return HttpResponse.create()
                .withEntity(HttpEntities.create(ContentTypes.APPLICATION_OCTET_STREAM, file, 1 << 18));
    }

    CompletableFuture<Page<ImageView>> list(Call call) {
        int limit = call.limit();
        Call.NameAndOwner after = call.afterNameAndOwner();
        return rules.entriesFor(call.caller().name())
                .thenCompose(
                        entries -> images.after(after.name(), after.owner(), call.listedUser(), entries, limit + 1))
                .thenCompose(images::withCopies)
                .thenApply(found ->
                        Pages.of(found, limit, image -> new Call.NameAndOwner(image.name(), image.owner()).toString()));
    }

    private static @Nullable List<String> sharedWith(Call call) {
        List<String> users = call.bodyOr(new UserList(List.of(UserList.EVERYONE)), UserList.class)
                .users();
        UserList.check(users);
        return users;
    }

    CompletableFuture<ImageView> setShared(Call call, boolean shared, @Nullable List<String> users) {
        return rules.requireKnown(users)
                .thenCompose(known -> own(call))
                .thenCompose(image ->
                        images.setShared(image, shared, users, call.caller().name()));
    }

    CompletableFuture<ImageView> show(Call call) {
        return find(call)
                .thenCompose(image -> images.withCopies(List.of(image)))
                .thenApply(found -> found.get(0));
    }

    /** The caller's own, or else the shared one. An operator reaches another user's by naming its owner. */
    private CompletableFuture<ImageView> find(Call call) {
        String name = call.path("name");
        String asked = call.text(Parameter.OWNER);
        String owner = requireNonNullElse(asked, call.caller().name());
        return images.named(name, owner)
                .thenCombine(
                        rules.entriesFor(call.caller().name()),
                        (all, entries) -> all.stream()
                                .filter(image -> image.owner().equals(owner)
                                        || (asked == null && Boolean.TRUE.equals(image.shared())))
                                .filter(image -> image.isSharedWith(entries)
                                        || call.caller().actsFor(image.owner()))
                                .findFirst()
                                .orElseThrow(() -> Responses.notFound(
                                        "image", name, "See drover image list. For another user's, give --owner.")));
    }

    private CompletableFuture<ImageView> own(Call call) {
        return find(call).thenApply(image -> {
            Privacy.requireOwner(call.caller(), "The image '" + image.name() + "'", image.owner());
            return image;
        });
    }

    CompletableFuture<Void> delete(Call call) {
        return own(call)
                .thenCompose(image -> lists.fresh(
                        catalog -> images.delete(image, call.caller().name())));
    }
}
