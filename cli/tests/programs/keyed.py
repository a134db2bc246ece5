"""A FastAPI application whose keys are kept by asgi-idempotency-header."""

import asyncio
import sys
from typing import Annotated

import uvicorn
from fastapi import FastAPI, Header
from idempotency_header_middleware import IdempotencyHeaderMiddleware
from idempotency_header_middleware.backends import MemoryBackend
from pydantic import BaseModel

app = FastAPI()
app.add_middleware(IdempotencyHeaderMiddleware, backend=MemoryBackend())


class NewOrder(BaseModel):
    title: str


class Order(NewOrder):
    id: int


orders: list[Order] = []


@app.post("/orders", status_code=201, operation_id="createOrder")
async def create(new: NewOrder, idempotency_key: Annotated[str | None, Header()] = None) -> Order:
    await asyncio.sleep(0.2)
    orders.append(Order(id=len(orders) + 1, title=new.title))
    return orders[-1]


@app.get("/orders", operation_id="listOrders")
async def list_all() -> list[Order]:
    return orders


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
