from botyard.common.observing import note, observed
from botyard.models.contract import Model, Progress, Request, Response


async def observed_response(
    model: Model, request: Request, progress: Progress, *, bot: str, purpose: str
) -> Response:
    """Retries and fallbacks are part of the one request, which is put down to the model that answered."""
    with observed("model_request", bot=bot, model=model.name, purpose=purpose):
        response = await model.respond(request, progress)
        usage = {name: amount for name, amount in vars(response.usage).items() if amount is not None}
        note(model=response.reply.model or model.name, **usage)
        return response
