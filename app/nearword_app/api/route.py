"""`@route`: a route whose fields are the parameters that its operation declares.

    @route(router, "GET /v1/explain", Model.explain, {"word": "good"})
    async def explain(call: Call) -> Explanation:
        return await call.on("light")

The function's name is the route's id, and its further parameters are fields that only the route
has, in the library's notation. To follow a request, set a breakpoint in `Route.answer`.
"""

import inspect
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError

from nearword import InvalidRequest, Model, NearwordError, UnknownWord
from nearword.runtime.errors import check_limit
from nearword.runtime.operation import operation as declared
from nearword.runtime.operation import parameters_of, summary_of
from nearword.runtime.parameters import Name, Parameter, Shape
from nearword_app.api.answers import json_response
from nearword_app.api.context import context_of
from nearword_app.api.errors import error_response, refusal_of
from nearword_app.api.fields import Fields, fields_class, is_offered, takes_model
from nearword_app.api.query import QueryReader

Operation = Callable[..., Any]
Function = TypeVar("Function", bound=Callable[..., Awaitable[Any]])
Executor = Literal["light", "heavy", "neural"]

# Up to this `k`, a search is a matter of milliseconds.
MAX_LIGHT_K = 1_000

ModelChoice = Annotated[Name | None, "A served model's name. Default: the first."]
MODEL = Parameter("model", ModelChoice, Shape.of(ModelChoice), None, positional=False)


@dataclass(slots=True)
class Call:
    """One request. `arguments` are ready for the operation, and `given` names the fields sent."""

    request: Request
    operation: Any
    model_name: str | None
    given: set[str]
    arguments: dict[str, Any]
    used_thread: bool = False

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    @property
    def state(self) -> Any:
        return self.request.app.state

    @property
    def model(self) -> Model:
        return self.served(self.model_name)

    def served(self, name: str | None) -> Model:
        """The served model of that name, or the default. One request sees one version of each."""
        model = self.state.models.get(name)
        return context_of(self.request.scope).models.setdefault(model.name, model)

    def check_characters(self, limit: int, *names: str) -> None:
        """Refuse arguments whose texts are too long in all, which a schema cannot express."""
        lists = ([self[n]] if isinstance(self[n], str) else self[n] or [] for n in names)
        sizes = [sum(len(item) for item in items if isinstance(item, str)) for items in lists]
        check_limit(names[sizes.index(max(sizes))], sum(sizes), limit, "characters in all")

    def run(self) -> Any:
        return self.operation(**self.arguments)

    async def on(self, executor: Executor, work: Callable[[], Any] | None = None) -> Any:
        """Run the operation, or `work` instead, in a thread. A long list is never light work."""
        if executor == "light" and self.arguments.get("k", 0) > MAX_LIGHT_K:
            executor = "heavy"
        self.used_thread = True
        return await getattr(self.state, executor).run(self.request, work or self.run)


class Route(APIRoute):
    """A route that reads, checks and answers its own requests. FastAPI only documents it."""

    def __init__(
        self,
        method: str,
        path: str,
        function: Callable[..., Awaitable[Any]],
        operation: Operation | None,
        examples: Sequence[dict[str, Any]],
        without: Collection[str],
        **documentation: Any,
    ) -> None:
        self.function, self.operation, self.examples = function, operation, examples
        _, *own = parameters_of(declared(function)).values()
        self.own_names = [parameter.name for parameter in own]
        hidden = {*without, *self.own_names}
        parameters = parameters_of(operation) if operation else {}
        library = [parameter for name, parameter in parameters.items() if name not in hidden]
        # The first model that the operation needs is the request's `model`.
        self.subject = next((p.name for p in library if p.required and takes_model(p.shape)), None)
        offered = [p for p in library if p.name != self.subject and is_offered(p)] + own
        self.naming_models = [p.name for p in offered if takes_model(p.shape)]
        offered += [MODEL] if operation else []
        title = function.__name__.title().replace("_", "") + "Request"
        self.fields = fields_class(title, offered, examples)
        self.query = QueryReader(offered, in_body=method == "POST")

        def documented(fields: Any) -> None:
            """The signature from which FastAPI writes the schema. It is never called."""

        documented.__annotations__ = {
            "fields": self.fields if method == "POST" else Annotated[self.fields, Query()],
            "return": inspect.signature(function).return_annotation,
        }
        super().__init__(
            path,
            documented,
            methods=[method],
            name=function.__name__,
            operation_id=function.__name__,
            description=inspect.getdoc(function) or summary_of(operation or function),
            **documentation,
        )

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.answer

    async def answer(self, request: Request) -> Response:
        try:
            query = self.query.read(request.query_params, request.app.state.field_names)
            if request.method != "POST":
                # Any route allows `model`, though one with no operation has no use for it.
                fields = self._checked(query if self.operation else {})
                return await self._respond(request, fields, None)
            async with request.app.state.bodies.read(request, self._checked) as fields:
                return await self._respond(request, fields, query.get("model"))
        except NearwordError as error:
            context_of(request.scope).had_unknown_word |= isinstance(error, UnknownWord)
            return error_response(error, fields=self.fields.model_fields)

    def _checked(self, value: Any) -> Fields:
        try:
            return self.fields.model_validate(value)
        except ValidationError as error:
            name = str(refusal_of(error).param)
            if meant := self.query.other_name_for(name):
                advice = f"{name}: There is no such field. Did you mean {meant}?"
                raise InvalidRequest(advice, name) from None
            raise refusal_of(error) from None

    async def _respond(self, request: Request, fields: Fields, queried: str | None) -> Response:
        """Give the route's function its call, with each model's name replaced by that model."""
        arguments = dict(vars(fields))
        name = arguments.pop("model", None) or queried
        if queried and name != queried:
            raise InvalidRequest("The query and the body name different models. Give one.", "model")
        call = Call(request, self.operation, name, fields.model_fields_set, arguments)
        if self.subject:
            arguments[self.subject] = call.model
        elif name:  # So that a transformer's name is an error, and not another one's answer.
            call.state.models.get(name)
        for field in self.naming_models:
            if isinstance(names := arguments[field], list):
                arguments[field] = [call.served(name) for name in names]
            elif names is not None:
                arguments[field] = call.served(names)
        answer = await self.function(call, **{own: arguments.pop(own) for own in self.own_names})
        if isinstance(answer, Response):
            return answer
        return await json_response(answer, may_be_large=call.used_thread)


def route(
    router: APIRouter,
    request_line: str,
    operation: Operation | None = None,
    *examples: dict[str, Any],
    without: Collection[str] = (),
    **documentation: Any,
) -> Callable[[Function], Function]:
    """Add a route, such as "GET /v1/analogy", to `router`. A POST's fields are in a JSON body.

    `without` are parameters that the function supplies itself. `documentation` is for FastAPI.
    """

    def decorate(function: Function) -> Function:
        method, path = request_line.split()
        options = {"tags": router.tags} | documentation
        router.routes.append(Route(method, path, function, operation, examples, without, **options))
        return function

    return decorate
