package dev.drover.server.api.vm;

import dev.drover.persistence.Inventory;
import dev.drover.protocol.Json;
import dev.drover.protocol.api.vm.TemplateSpec;
import dev.drover.protocol.api.vm.TemplateView;
import dev.drover.protocol.api.vm.VmSpec;
import dev.drover.server.api.http.Access;
import dev.drover.server.api.http.Body;
import dev.drover.server.api.http.Parameter;
import dev.drover.server.api.http.Resource;
import dev.drover.server.api.http.Route;
import dev.drover.server.api.read.Documents;
import dev.drover.server.api.read.Lists;
import java.util.List;

/** {@code /v1/templates}. A client creates a VM from one by sending its spec, with whatever it wants changed. */
public final class TemplateRoutes implements Resource {
    private final Documents<TemplateView> templates;

    public TemplateRoutes(Inventory inventory, Lists lists) {
        templates = new Documents<>(
                "template",
                Inventory.Tables::templates,
                (tables, stored) -> new TemplateView(
                        stored.name(), stored.owner(), stored.shared(), Json.read(stored.content(), VmSpec.class)),
                inventory,
                lists);
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.of("addTemplate", "POST /v1/templates", Access.USER)
                        .summary("Keep a VM's spec under a name")
                        .takes(Body.json(TemplateSpec.class))
                        .gives(201, Body.json(TemplateView.class))
                        .to(call -> {
                            TemplateSpec template =
                                    call.body(TemplateSpec.class).checked();
                            VmRoutes.requireSmall(call);
                            return templates.add(call, template.name(), template.shared(), Json.write(template.spec()));
                        }),
                Route.of("listTemplates", "GET /v1/templates", Access.VIEWER)
                        .summary("List the caller's templates and the shared ones or, as an operator, all")
                        .query(Parameter.LIMIT, Parameter.CURSOR)
                        .gives(200, Body.page(TemplateView.class))
                        .to(templates::list),
                Route.of("showTemplate", "GET /v1/templates/{name}", Access.VIEWER)
                        .summary("Show the caller's template of that name, or else the shared one")
                        .query(Parameter.OWNER)
                        .gives(200, Body.json(TemplateView.class))
                        .to(templates::show),
                Route.of("deleteTemplate", "DELETE /v1/templates/{name}", Access.USER)
                        .summary("Delete a template; VMs that were made from it go on")
                        .query(Parameter.OWNER)
                        .to(templates::delete));
    }
}
