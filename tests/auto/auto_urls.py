from auto_views import act
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path


def view(request, action):
    if action == "stream":
        return StreamingHttpResponse(act(action) for _ in range(2))
    return HttpResponse(act(action))


urlpatterns = [path("<action>", view)]
